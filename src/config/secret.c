#include "config/secret.h"

bool secret_locate(struct setting setting, struct secret_place *place) {
    *place = (struct secret_place){.setting = setting};
    if (setting_is_map(setting)) {
        place->file = setting_text(setting_get(setting, "file"), NULL);
        place->variable = setting_text(setting_get(setting, "env"), NULL);
    }
    if (!place->file != !place->variable)
        return true;
    if (setting_present(setting))
        setting_problem(setting, "say where the secret is: {file: PATH} or {env: NAME}");
    return false;
}

char *secret_read(const struct secret_place *place) {
    g_autoptr(GError) error = NULL;
    char *text = NULL;
    size_t size = 0;
    if (place->variable && !(text = g_strdup(g_getenv(place->variable))))
        setting_problem(place->setting, "set the environment variable %s", place->variable);
    if (place->file && !g_file_get_contents(place->file, &text, &size, &error))
        setting_problem(place->setting, "%s", error->message);
    if (!text)
        return NULL;
    config_keep(place->setting.config, text, g_free);
    if (strlen(text) < size) { /* or its first character would be the whole secret */
        setting_problem(place->setting, "%s holds a zero byte; save it as UTF-8", place->file);
        return NULL;
    }
    text += g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0;
    text += strspn(text, "\r\n");
    text[strcspn(text, "\r\n")] = '\0';
    return text;
}

const char *setting_secret(struct setting setting, bool load) {
    struct secret_place place;
    return secret_locate(setting, &place) && load ? secret_read(&place) : NULL;
}
