#include "format/snmp/fields.h"

#include "base/json.h"
#include "format/snmp/names.h"

#define IF_ENTRY "\x2b\x06\x01\x02\x01\x02\x02\x01"
#define IF_X_ENTRY "\x2b\x06\x01\x02\x01\x1f\x01\x01\x01"

static struct trap_field parse_field(struct setting rules, const char *name) {
    if (strcmp(name, "interface") == 0)
        return (struct trap_field){.part = FIELD_INTERFACE};
    struct trap_field field = {.part = g_str_has_suffix(name, ".index")    ? FIELD_INDEX
                                       : g_str_has_suffix(name, ".parent") ? FIELD_PARENT
                                                                           : FIELD_VALUE};
    g_autofree char *object = g_strndup(
        name, field.part == FIELD_VALUE ? strlen(name) : (size_t)(strrchr(name, '.') - name));
    const char *known = snmp_object_oid(text_of(object));
    struct buffer oid = {0};
    if (!oid_parse(known ? known : object, &oid))
        setting_problem(
            rules, "weir knows no varbind '%s'; give its OID, as in 1.3.6.1.2.1.2.2.1.8", name);
    field.object = (struct text){config_keep(rules.config, oid.data, g_free), oid.size};
    return field;
}

const struct trap_field *trap_fields_configure(struct setting rules, const char *const *names) {
    size_t count = g_strv_length((char **)names);
    struct trap_field *fields = config_keep(rules.config, g_new(struct trap_field, count), g_free);
    for (size_t i = 0; i < count; i++)
        fields[i] = parse_field(rules, names[i]);
    return fields;
}

static bool spell_number(struct ber_value value, struct buffer *out) {
    uint64_t size;
    int64_t number;
    if (value.tag == BER_INTEGER && ber_to_signed(value.contents, &number)) {
        buffer_add(out, "-", number < 0);
        size = number < 0 ? -(uint64_t)number : (uint64_t)number;
    } else if (value.tag == BER_INTEGER || !ber_to_unsigned(value.contents, &size)) {
        return false;
    }
    json_write_count(out, size);
    return true;
}

bool snmp_spell_value(struct ber_value value, struct buffer *out) {
    switch (value.tag) {
    case BER_INTEGER:
    case BER_COUNTER32:
    case BER_GAUGE32:
    case BER_TIME_TICKS:
    case BER_COUNTER64:
        return spell_number(value, out);
    case BER_OID:
        oid_spell(value.contents, out);
        return true;
    case BER_IP_ADDRESS:
        if (value.contents.size == 4) {
            struct address address = address_from_v4(value.contents.data);
            size_t size = address_format(&address, buffer_reserve(out, INET6_ADDRSTRLEN));
            out->size += size;
        }
        return value.contents.size == 4;
    default:
        return false;
    }
}

static bool find_under(const struct pdu *pdu, struct text prefix, struct varbind *found) {
    for (struct text rest = pdu->varbinds; varbind_take(&rest, found);)
        if (text_starts(found->oid, prefix))
            return true;
    return false;
}

/* Not every agent sends ifIndex, but any column of the two interface tables is indexed by it. */
static void spell_interface(const struct pdu *pdu, struct buffer *out) {
    struct varbind found;
    if (find_under(pdu, TEXT(IF_ENTRY "\x01"), &found) && snmp_spell_value(found.value, out))
        return;
    const struct text entries[] = {TEXT(IF_ENTRY), TEXT(IF_X_ENTRY)};
    for (size_t i = 0; i < G_N_ELEMENTS(entries) && !out->size; i++)
        if (find_under(pdu, entries[i], &found))
            oid_spell_suffix(text_after(found.oid, entries[i].size + 1), out);
}

struct text trap_field_read(const struct trap_field *field, const struct pdu *pdu,
                            struct buffer *room) {
    struct varbind found;
    room->size = 0;
    if (field->part == FIELD_INTERFACE)
        spell_interface(pdu, room);
    else if (!find_under(pdu, field->object, &found))
        return TEXT("");
    else if (field->part == FIELD_INDEX)
        oid_spell_suffix(text_after(found.oid, field->object.size), room);
    else if (!snmp_spell_value(found.value, room))
        return found.value.contents;
    while (field->part == FIELD_PARENT && room->size && room->data[--room->size] != '.')
        continue;
    return room->size ? buffer_text(room) : TEXT("");
}
