//! What the page shows of a whole trace: summary, steps, trail and histories.
