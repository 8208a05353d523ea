#include "base/files.h"

#include "base/hash.h"

bool make_private_directory(const char *path, GError **error) {
    return g_mkdir_with_parents(path, 0700) == 0 ||
           fail_errno(error, "cannot create the directory %s", path);
}

bool replace_private_file(const char *path, struct text contents, GError **error) {
    return g_file_set_contents_full(path, contents.data, (gssize)contents.size,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                    0600, error);
}

char *file_name_for(const char *text) {
    g_autofree char *readable = g_strndup(text, 80);
    g_strcanon(readable, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".", '_');
    return g_strdup_printf("%s-%08x", readable, (uint32_t)hash_text(text_of(text), 0));
}
