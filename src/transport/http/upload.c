#include "transport/http/upload.h"

#define ZLIB_CONST
#include <zlib.h>

enum { INFLATE_STEP = 64 * 1024, GZIP_OR_ZLIB = MAX_WBITS + 32 };

enum outcome upload_begin(struct upload *upload, const char *encoding) {
    g_autofree char *name = g_strstrip(g_ascii_strdown(encoding ? encoding : "", -1));
    if (g_strv_contains((const char *[]){"", "identity", NULL}, name))
        return OUTCOME_SUCCESS;
    if (!g_strv_contains((const char *[]){"gzip", "x-gzip", "deflate", NULL}, name))
        return OUTCOME_UNKNOWN_ENCODING;
    upload->inflater = g_new0(z_stream, 1);
    return inflateInit2(upload->inflater, GZIP_OR_ZLIB) == Z_OK ? OUTCOME_SUCCESS : OUTCOME_BUSY;
}

static enum outcome add_inflated(struct upload *upload, struct text bytes, size_t limit,
                                 struct buffer *body) {
    z_stream *stream = upload->inflater;
    stream->next_in = (const Bytef *)bytes.data;
    stream->avail_in = bytes.size;
    do {
        stream->next_out = (Bytef *)buffer_reserve(body, INFLATE_STEP);
        stream->avail_out = INFLATE_STEP;
        int result = inflate(stream, Z_NO_FLUSH);
        body->size += INFLATE_STEP - stream->avail_out;
        if (result == Z_BUF_ERROR) /* it had nothing more to give */
            break;
        if (result != Z_OK && result != Z_STREAM_END)
            return OUTCOME_BAD_GZIP;
        if (body->size > limit)
            return OUTCOME_INFLATED_TOO_LARGE;
        upload->is_inside_stream = result == Z_OK;
        if (result == Z_STREAM_END) /* gzip allows one stream after another */
            inflateReset(stream);
    } while (stream->avail_in || (!stream->avail_out && upload->is_inside_stream));
    return OUTCOME_SUCCESS;
}

enum outcome upload_add(struct upload *upload, struct text bytes, struct upload_limits limits,
                        struct buffer *body) {
    upload->received += bytes.size;
    if (upload->received > limits.body_size)
        return OUTCOME_BODY_TOO_LARGE;
    if (upload->inflater)
        return add_inflated(upload, bytes, limits.inflated_size, body);
    buffer_add_text(body, bytes);
    return OUTCOME_SUCCESS;
}

enum outcome upload_end(struct upload *upload) {
    if (upload->inflater)
        inflateEnd(upload->inflater);
    g_clear_pointer(&upload->inflater, g_free);
    return upload->is_inside_stream ? OUTCOME_BAD_GZIP : OUTCOME_SUCCESS;
}
