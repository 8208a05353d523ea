/* The names of the standard traps and of the objects in them. */
#pragma once

#include "base/text.h"

/* OIDs are dotted here. Each returns NULL for what it does not know. */

/* Also knows a trap in the form that it takes in v1, with a 0 before its last number. */
const char *snmp_trap_name(struct text oid);

const char *snmp_object_oid(struct text name);

/* Leaves what follows the object's own OID, such as ".7", in `instance`. */
const char *snmp_object_name(struct text oid, struct text *instance);
