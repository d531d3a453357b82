"""A game loop that moves a player towards a prize: python examples/game_loop.py [FEED_ADDRESS [CONTROL_ADDRESS]]"""

import sys
import time
from contextlib import suppress

from realtime_spd import Client, UserError

STEPS = {"left": -1, "right": 1}


def describe(client: Client) -> str:
    """Rest, bad signal, a lost amplifier and a dead service are four different things."""
    status, decision = client.status(), client.decision()
    if status is None:
        return "service lost"
    if status.state != "running" or decision is None:
        return f"{status.state}: {status.reason or 'no decisions'}"
    return "decoding" if decision.label else decision.state


def tell_what_was_meant(client: Client, label: str) -> None:
    """The game knows where the player wanted to go, and the decoder learns from that."""
    with suppress(TimeoutError, UserError):
        client.meant(label)


def main() -> None:
    position, prize, shown = 0, 3, None
    with Client(*sys.argv[1:3]) as client:
        while True:
            for command in client.commands():  # Every command since the last frame, in order.
                tell_what_was_meant(client, "left" if prize < position else "right")
                position += STEPS.get(command.label, 0)
                prize = -prize if position == prize else prize
                print(
                    f"command {command.label} ({command.confidence:.2f}): at {position}, the prize at {prize}",
                    flush=True,
                )
            # For smooth feedback, use client.decision().axis or .probabilities here.
            if (state := describe(client)) != shown:
                print(shown := state, flush=True)
            time.sleep(1 / 60)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(0)
