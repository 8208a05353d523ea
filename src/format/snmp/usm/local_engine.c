#include "format/snmp/usm/local_engine.h"

#include "base/files.h"
#include "base/json.h"
#include "format/snmp/usm/clocks.h"

#include <openssl/crypto.h>
#include <openssl/rand.h>

enum { FILE_VERSION = 1, SHORTEST_ID = 5, RANDOM_BYTES = 12 };

bool local_engine_set_id(struct local_engine *engine, const char *hex) {
    hex += g_str_has_prefix(hex, "0x") ? 2 : 0;
    return OPENSSL_hexstr2buf_ex((uint8_t *)engine->id, sizeof engine->id, &engine->id_size, hex,
                                 ':') &&
           engine->id_size >= SHORTEST_ID;
}

char *engine_id_to_hex(struct text id) {
    GString *hex = g_string_new("");
    for (size_t i = 0; i < id.size; i++)
        g_string_append_printf(hex, "%02x", (uint8_t)id.data[i]);
    return g_string_free(hex, FALSE);
}

/* RFC 3411's form for free octets, under the enterprise that WEIR-MIB is in. */
static void make_up_id(struct local_engine *engine) {
    local_engine_set_id(engine, "80001f8805");
    RAND_bytes((uint8_t *)engine->id + engine->id_size, RANDOM_BYTES);
    engine->id_size += RANDOM_BYTES;
}

static bool recall(struct local_engine *engine, const char *path, GError **error) {
    g_autoptr(json_t) stored = json_load_file(path, 0, NULL);
    int version;
    int boots;
    const char *id;
    if (json_unpack(stored, "{si ss si}", "version", &version, "engine_id", &id, "boots", &boots) ||
        version != FILE_VERSION || boots < 0 || boots >= INT32_MAX - 1 ||
        (!engine->id_size && !local_engine_set_id(engine, id)))
        return fail(error, "cannot use %s; restore it, or remove it to start a new SNMP engine",
                    path);
    engine->boots = boots;
    return true;
}

bool local_engine_start(struct local_engine *engine, const char *path, GError **error) {
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !recall(engine, path, error))
        return false;
    if (!engine->id_size)
        make_up_id(engine);
    engine->boots++;
    engine->started = clock_monotonic();
    g_autofree char *id = engine_id_to_hex(local_engine_id(engine));
    g_autofree char *contents =
        g_strdup_printf("{\"version\": %d, \"engine_id\": \"%s\", \"boots\": %u}\n", FILE_VERSION,
                        id, engine->boots);
    return replace_private_file(path, text_of(contents), error);
}

struct engine_time local_engine_time(const struct local_engine *engine, weir_time monotonic) {
    return engine_time_after((struct engine_time){engine->boots, 0}, monotonic - engine->started);
}

bool local_engine_is_timely(const struct local_engine *engine, struct engine_time time,
                            weir_time monotonic) {
    struct engine_time now = local_engine_time(engine, monotonic);
    return time.boots == now.boots && labs((long)time.seconds - now.seconds) <= USM_TIME_WINDOW;
}
