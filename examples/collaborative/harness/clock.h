#pragma once

/// Starts the runtime, and then the clock. So a GPU that the policy demands is opened outside the timed part.
void start_clock(void);

/// The seconds since start_clock, once every call has finished. They are real ones, even on a simulated machine.
double stop_clock(void);
