/* Fits quotas and a budget to recorded traffic. */
#pragma once

#include "simulate/simulation.h"

/* Returns the text of a configuration. Limits in the request's settings are disregarded. */
char *tune(struct simulation_request request, GError **error);
