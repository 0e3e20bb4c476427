"""A service in small: several serving processes, one learner, a log, and its evaluation.

    python examples/serving.py FOLDER

Only the learner writes. It owns the bandit, saves it now and then, and keeps the log. Each server
decides with the latest saved copy, and sends the decision and its reward back as text. Here a
queue carries them; in a real service it might be a message broker or a database.
"""

# ruff: noqa: T201

import json
import multiprocessing
import random
import sys
from pathlib import Path

from bandit_core import Auto, Bandit, Decision
from bandit_core.experiments import evaluate, read_log

ARMS = ["coat", "shirt", "umbrella"]
SERVERS, REQUESTS_EACH, SAVE_EVERY = 3, 1000, 100


def new_visitor(rng):
    return {"sky": rng.choice(["clear", "cloudy", "rain"]), "degrees": rng.randint(-5, 35)}


def chance_of_a_sale(visitor, arm):
    """The truth, which the bandit has to find."""
    wanted = "umbrella" if visitor["sky"] == "rain" else ARMS[visitor["degrees"] > 15]
    return 0.5 if arm == wanted else 0.1


def serve(model, outcomes):
    rng = random.Random()
    for request in range(REQUESTS_EACH):
        if request % SAVE_EVERY == 0:
            # A save replaces the file in one step, so it is never seen half written. The bandit
            # has no seed, so each server's copy makes its own random choices.
            bandit = Bandit.load(model)
        visitor = new_visitor(rng)
        decision = bandit.decide(visitor)
        is_sold = rng.random() < chance_of_a_sale(visitor, decision.arm)
        outcomes.put((decision.to_json(), int(is_sold)))


def run_a_day(bandit, model, log):
    """Start the servers, and learn from all that they send."""
    bandit.save(model)
    processes = multiprocessing.get_context("spawn")
    outcomes = processes.Queue(SAVE_EVERY)
    servers = [
        processes.Process(target=serve, args=(model, outcomes), daemon=True) for _ in range(SERVERS)
    ]
    for server in servers:
        server.start()
    with log.open("w", encoding="utf-8") as file:
        for count in range(1, SERVERS * REQUESTS_EACH + 1):
            text, reward = outcomes.get(timeout=120)
            decision = Decision.from_json(text)
            bandit.update(decision, reward)
            file.write(json.dumps(decision.to_dict() | {"reward": reward}) + "\n")
            if count % SAVE_EVERY == 0:
                bandit.save(model)
    for server in servers:
        server.join()


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    # The floor gives every arm a chance in every context, so the log can judge any policy.
    bandit = Bandit(Auto(), ARMS, floor=0.2)
    run_a_day(bandit, folder / "model.npz", folder / "monday.jsonl")
    bandit.save(folder / "monday.npz")
    run_a_day(bandit, folder / "model.npz", folder / "tuesday.jsonl")

    # Monday's bandit is judged on Tuesday's log, which it has not learnt from.
    log = read_log(folder / "tuesday.jsonl")
    print(f"Tuesday earned {log.rewards.mean():.3f} a request. In its place:")
    policies = {
        "always a coat": {"coat": 1},
        "an umbrella in rain": lambda visitor: "umbrella" if visitor["sky"] == "rain" else "coat",
        "Monday's bandit": Bandit.load(folder / "monday.npz"),
    }
    for name, policy in policies.items():
        mean, low, high, _ = evaluate(log, policy).estimate
        print(f"{name}: {mean:.3f} ({low:.3f} to {high:.3f})")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("Give a folder for the bandit and its logs.")
    main(Path(sys.argv[1]))
