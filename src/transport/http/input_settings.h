/* The keys of an HTTP input. Everything here lives as long as the config. */
#pragma once

#include "transport/http/credentials.h"

struct http_input_settings {
    const char *webhook_path; /* without a slash at its end */
    size_t max_body_size;
    size_t max_inflated_size;
    weir_time request_timeout;
    GHashTable *tokens; /* NULL if none is needed */
    bool token_names_sender;
    struct credentials *credentials; /* NULL without TLS */
};

/* The name of a token, or NULL if it is not known. */
const char *http_token_name(const struct http_input_settings *settings, const char *token);
