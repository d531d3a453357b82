"""A game loop that moves a player with commands: python examples/game_loop.py [FEED_ADDRESS]"""

import sys
import time

from realtime_spd import Client

STEPS = {"left": -1, "right": 1}


def describe(client: Client) -> str:
    """Rest, bad signal, a lost amplifier and a dead service are four different things."""
    status, decision = client.status(), client.decision()
    if status is None:
        return "service lost"
    if status.state != "running" or decision is None:
        return f"{status.state}: {status.reason or 'no decisions'}"
    return "decoding" if decision.label else decision.state


def main() -> None:
    position, shown = 0, None
    with Client(*sys.argv[1:2]) as client:
        while True:
            for command in client.commands():  # Every command since the last frame, in order.
                position += STEPS.get(command.label, 0)
                print(f"command {command.label} ({command.confidence:.2f}): the player is at {position}", flush=True)
            # For smooth feedback, use client.decision().axis or .probabilities here.
            if (state := describe(client)) != shown:
                print(shown := state, flush=True)
            time.sleep(1 / 60)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(0)
