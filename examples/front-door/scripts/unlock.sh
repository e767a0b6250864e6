#!/bin/sh
set -eu
exec curl --fail --silent --show-error \
  --header "Authorization: Bearer ${HASS_TOKEN:?}" \
  --json '{"entity_id": "lock.front_door"}' \
  "${HASS_URL:?}/api/services/lock/unlock"
