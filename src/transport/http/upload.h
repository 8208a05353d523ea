/* Gathers a request's body as it arrives, and inflates it within limits. */
#pragma once

#include "transport/http/outcome.h"

/* Valid when zeroed. */
struct upload {
    size_t received;
    struct z_stream_s *inflater; /* NULL if the body is not compressed */
    bool is_inside_stream;
};

struct upload_limits {
    size_t body_size;
    size_t inflated_size;
};

/* `encoding` is the Content-Encoding, or NULL. */
enum outcome upload_begin(struct upload *upload, const char *encoding);
enum outcome upload_add(struct upload *upload, struct text bytes, struct upload_limits limits,
                        struct buffer *body);

/* Frees what it holds, and says whether the body was whole. It may be called again. */
enum outcome upload_end(struct upload *upload);
