#include "transport/http/compression.h"

#include <libdeflate.h>

enum { FASTEST = 1, USUAL_RATIO = 8, HIGHEST_RATIO = 1032, GROWTH = 4 };

enum encoding encoding_named(const char *header) {
    g_autofree char *name = g_strstrip(g_ascii_strdown(header ? header : "", -1));
    if (g_strv_contains((const char *[]){"", "identity", NULL}, name))
        return ENCODING_NONE;
    return g_strv_contains((const char *[]){"gzip", "x-gzip", "deflate", NULL}, name)
               ? ENCODING_COMPRESSED
               : ENCODING_UNKNOWN;
}

static bool is_gzip(struct text stream) {
    return text_starts(stream, TEXT("\x1f\x8b"));
}

/* gzip ends with the size of its last stream, which is nearly always its only one. */
static uint64_t likely_size(struct text compressed) {
    uint32_t stated;
    if (!is_gzip(compressed) || compressed.size < sizeof stated)
        return (uint64_t)USUAL_RATIO * compressed.size;
    memcpy(&stated, text_end(compressed) - sizeof stated, sizeof stated);
    return MIN(GUINT32_FROM_LE(stated), (uint64_t)HIGHEST_RATIO * compressed.size);
}

/* Takes the stream that starts `*rest`, and starts over with more room until it fits. */
static enum outcome inflate_stream(struct libdeflate_decompressor *inflater, struct text *rest,
                                   size_t limit, struct buffer *plain) {
    for (;; buffer_reserve(plain, MIN((uint64_t)GROWTH * plain->capacity, limit) - plain->size)) {
        size_t room = MIN(plain->capacity - 1, limit) - plain->size;
        size_t taken;
        size_t made;
        enum libdeflate_result result =
            (is_gzip(*rest) ? libdeflate_gzip_decompress_ex : libdeflate_zlib_decompress_ex)(
                inflater, rest->data, rest->size, plain->data + plain->size, room, &taken, &made);
        if (result == LIBDEFLATE_SUCCESS) {
            *rest = text_after(*rest, taken);
            plain->size += made;
            return OUTCOME_SUCCESS;
        }
        if (result != LIBDEFLATE_INSUFFICIENT_SPACE)
            return OUTCOME_BAD_GZIP;
        if (plain->size + room == limit)
            return OUTCOME_INFLATED_TOO_LARGE;
    }
}

enum outcome body_inflate(struct text compressed, size_t limit, struct buffer *plain) {
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    enum outcome outcome = inflater ? OUTCOME_SUCCESS : OUTCOME_BUSY;
    buffer_reserve(plain, MIN(likely_size(compressed), limit));
    while (compressed.size && !outcome) /* gzip allows one stream after another */
        outcome = inflate_stream(inflater, &compressed, limit, plain);
    libdeflate_free_decompressor(inflater);
    return outcome;
}

struct text body_gzip(struct text plain, struct buffer *room) {
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(FASTEST);
    if (!deflater)
        g_error("out of memory");
    size_t most = libdeflate_gzip_compress_bound(deflater, plain.size);
    char *out = buffer_reserve(room, most);
    size_t size = libdeflate_gzip_compress(deflater, plain.data, plain.size, out, most);
    libdeflate_free_compressor(deflater);
    return (struct text){out, size};
}
