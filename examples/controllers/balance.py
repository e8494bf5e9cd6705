"""Balances the cart-pole. Each line in is the state, and each line out is the force."""

import sys

for line in sys.stdin:
    x, v, theta, omega = map(float, line.split())
    # Without the flush, the answer would sit in a buffer while the plant waits for it.
    print(40 * theta + 5 * omega + x + v, flush=True)
