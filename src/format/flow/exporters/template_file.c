#include "format/flow/exporters/template_file.h"

#include "base/files.h"
#include "base/hash.h"

/* The file is the magic, a version, a checksum of the rest, and the templates. */
#define MAGIC TEXT("WEIRFLOW")
enum { FILE_VERSION = 1, VERSION_AT = 8, CHECKSUM_AT = 12, BODY_AT = 16 };

static uint32_t checksum_of(struct text file) {
    return (uint32_t)hash_text(text_after(file, BODY_AT), 0);
}

bool template_file_load(struct exporters *exporters, const char *path, struct log *log,
                        GError **error) {
    g_autofree char *contents = NULL;
    size_t size;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    if (!g_file_get_contents(path, &contents, &size, error))
        return false;
    struct text file = {contents, size};
    bool is_ours = size >= BODY_AT && text_starts(file, MAGIC);
    if (is_ours && get32(contents + VERSION_AT) > FILE_VERSION)
        return fail(error, "%s was written by a newer weir; upgrade, or remove it", path);
    if (is_ours && get32(contents + CHECKSUM_AT) == checksum_of(file)) {
        exporters_restore(exporters, text_after(file, BODY_AT), clock_monotonic());
    } else {
        g_autoptr(GError) damage = NULL;
        fail(&damage, "the file is damaged, so templates are learned anew");
        log_failure(log, "templates_lost", path, damage);
    }
    return true;
}

bool template_file_save(struct exporters *exporters, const char *path, GError **error) {
    struct buffer out = {0};
    buffer_add_text(&out, MAGIC);
    buffer_add(&out, (char[BODY_AT - VERSION_AT]){0}, BODY_AT - VERSION_AT);
    exporters_write(exporters, &out);
    put_number(out.data + VERSION_AT, 4, FILE_VERSION);
    put_number(out.data + CHECKSUM_AT, 4, checksum_of(buffer_text(&out)));
    bool saved = replace_private_file(path, buffer_text(&out), error);
    buffer_free(&out);
    return saved;
}
