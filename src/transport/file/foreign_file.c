#include "transport/file/foreign_file.h"

bool check_not_foreign(const char *path, struct text start, GError **error) {
    static const struct {
        struct text magic;
        const char *fix;
    } others[] = {
        {{"\xff\xfe", 2}, "is UTF-16; convert it with iconv -f UTF-16 -t UTF-8"},
        {{"\xfe\xff", 2}, "is UTF-16; convert it with iconv -f UTF-16 -t UTF-8"},
        {{"\x1f\x8b\x08", 3}, "is gzip data; unpack it, or pipe it in as -"},
        {{"\xfd"
          "7zXZ",
          5},
         "is xz data; unpack it, or pipe it in as -"},
        {{"\x28\xb5\x2f\xfd", 4}, "is zstd data; unpack it, or pipe it in as -"},
        {{"BZh91AY", 7}, "is bzip2 data; unpack it, or pipe it in as -"},
        {{"PK\x03\x04", 4}, "is a zip archive; unpack it"},
        {{"LPKSHHRH", 8}, "is a binary journal; export it with journalctl -o json --file"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (text_starts(start, others[i].magic))
            return fail(error, "%s %s", path, others[i].fix);
    return true;
}
