/* A line on standard error that tells how far a simulation has come. */
#pragma once

#include "simulate/simulation.h"

/* Does nothing unless standard error is a terminal. */
void progress_begin(struct simulation_request *request);
void progress_end(const struct simulation_request *request);
