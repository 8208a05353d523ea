/* The `flow` format: NetFlow v5 and v9, IPFIX and sFlow v5. */
#include "format/flow/settings.h"

#include "format/flow/exporters/template_file.h"
#include "format/flow/output/ledger.h"

/* NetFlow v5 has 65,536 engine numbers to tell them apart by. */
enum { MOST_EXPORTERS = 60000 };

static const weir_time SAVE_INTERVAL = 5 * WEIR_SECOND;

static void free_settings(void *data) {
    struct flow_settings *settings = data;
    exporters_free(settings->exporters);
    g_ptr_array_unref(settings->ledgers);
    g_free(settings->attack);
    g_free(settings->template_path);
    g_free(settings);
}

static void *configure(struct setting pipeline) {
    static const char *const keys[] = {"source_prefix", "destination_prefix", "exporter",
                                       "source_as",     "destination_as",     NULL};
    struct flow_settings *settings = g_new0(struct flow_settings, 1);
    struct setting key = setting_get(pipeline, "key");
    struct setting lengths = setting_get(pipeline, "prefix_length");
    if (setting_count(key) > 1)
        setting_problem(key, "flows take one key, as in source_prefix");
    settings->key = setting_count(key)
                        ? setting_choice(setting_item(key, 0), keys, KEY_SOURCE_PREFIX)
                        : KEY_SOURCE_PREFIX;
    prefixes_init(&settings->prefixes, setting_whole(setting_get(lengths, "v4"), 24, 1, 32),
                  setting_whole(setting_get(lengths, "v6"), 48, 1, 128));
    settings->max_exporters =
        setting_whole(setting_get(pipeline, "max_exporters"), 4096, 1, MOST_EXPORTERS);
    settings->exporters = exporters_new(settings->max_exporters);
    settings->attack = attack_new(&settings->prefixes);
    settings->ledgers = g_ptr_array_new_with_free_func((GDestroyNotify)ledger_free);
    return config_keep(pipeline.config, settings, free_settings);
}

static bool start(void *data, const char *directory, struct log *log, GError **error) {
    struct flow_settings *settings = data;
    g_autofree char *path = g_build_filename(directory, "templates", NULL);
    if (!template_file_load(settings->exporters, path, log, error))
        return false;
    settings->template_path = g_steal_pointer(&path);
    settings->log = log;
    settings->saved_changes = exporters_count(settings->exporters).changes;
    return true;
}

static void save_templates(struct flow_settings *settings, weir_time now, bool last) {
    uint64_t changes = exporters_count(settings->exporters).changes;
    bool is_due = changes != settings->saved_changes && now >= settings->next_save;
    if (!is_due && !(last && changes))
        return;
    g_autoptr(GError) error = NULL;
    settings->next_save = now + SAVE_INTERVAL;
    if (template_file_save(settings->exporters, settings->template_path, &error))
        settings->saved_changes = changes;
    else
        log_failure(settings->log, "templates_not_saved", settings->template_path, error);
}

static void tick(void *data, struct moment now, bool last) {
    struct flow_settings *settings = data;
    attack_tick(settings->attack, now);
    for (size_t i = 0; i < settings->ledgers->len; i++)
        ledger_tick(settings->ledgers->pdata[i]);
    if (settings->template_path)
        save_templates(settings, now.monotonic, last);
}

/* Only JSON outputs can carry it. */
static void announce(const struct announcement *announcement, struct buffer *payload) {
    g_autoptr(json_t) object =
        json_pack("{so ss ss ss}", "@timestamp", json_from_time(announcement->wall), "type",
                  "announcement", "topic", announcement->topic, "message", announcement->sentence);
    json_object_update(object, announcement->facts);
    json_write(payload, object);
}

static void adjust_engine(struct weir_settings *engine) {
    engine->pools_all_events = true;
}

const struct format FLOW_FORMAT = {
    .name = "flow",
    .adjust_engine = adjust_engine,
    .names_sources = true,
    .configure = configure,
    .start = start,
    .tick = tick,
    .report = flow_report,
    .new_decoder = flow_new_decoder,
    .free_decoder = flow_free_decoder,
    .decode = flow_decode,
    .settled = flow_settled,
    .spell = flow_spell,
    .new_encoder = flow_new_encoder,
    .encode = flow_encode,
    .announce = announce,
};
