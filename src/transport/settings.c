/* The keys of inputs and outputs that belong to their transports. */
#include "transport/stream/tls.h"

enum { MIB = 1024 * 1024, DEFAULT_CONNECTIONS = 20000, MOST_CONNECTIONS = 10000000 };

static void read_allowed(struct setting allow, struct input_settings *input) {
    input->allowed = setting_networks(allow, &input->allowed_count);
    if (setting_present(allow) && !input->allowed_count)
        setting_problem(allow, "list networks, as in [10.0.0.0/8], or remove it to allow all");
}

static void read_stream_limits(struct setting item, struct input_settings *input) {
    input->max_connections = setting_whole(setting_get(item, "max_connections"),
                                           DEFAULT_CONNECTIONS, 1, MOST_CONNECTIONS);
    input->max_unfinished_size = setting_size(setting_get(item, "max_unfinished_size"),
                                              (size_t)256 * MIB, MIB, (size_t)65536 * MIB);
}

static const struct tls_settings *read_tls(struct setting item, bool is_used, bool is_server,
                                           bool load_files) {
    struct setting section = setting_get(item, "tls");
    if (is_used)
        return tls_configure(section, is_server, load_files);
    if (setting_present(section)) {
        setting_problem(section,
                        "the address is not encrypted; write tls://HOST:PORT or https://, or "
                        "for Kafka set security.protocol under kafka");
        setting_ignore(section);
    }
    return NULL;
}

void input_configure_transport(struct setting item, bool load_files, struct input_settings *input) {
    const struct transport *transport = input->endpoint.transport;
    if (!transport) {
        setting_ignore(item);
        return;
    }
    input->endpoint.tls = read_tls(item, transport->uses_tls, true, load_files);
    if (transport->form == ADDRESS_NETWORK)
        read_allowed(setting_get(item, "allow"), input);
    if (transport->has_connections)
        read_stream_limits(item, input);
    if (endpoint_is_udp(&input->endpoint))
        input->steers = setting_bool(setting_get(item, "steer"), true);
    if (transport->configure_input)
        transport->configure_input(item, load_files, input);
}

void output_configure_transport(struct setting item, bool load_files, struct endpoint *endpoints,
                                size_t count) {
    if (!count) {
        setting_ignore(setting_get(item, "tls"));
        return;
    }
    bool is_used = false;
    for (size_t i = 0; i < count; i++)
        is_used |= endpoints[i].transport->uses_tls;
    const struct tls_settings *tls = read_tls(item, is_used, false, load_files);
    for (size_t i = 0; i < count; i++) {
        endpoints[i].tls = endpoints[i].transport->uses_tls ? tls : NULL;
        if (endpoints[i].transport->configure_output)
            endpoints[i].transport->configure_output(item, load_files, &endpoints[i]);
    }
}
