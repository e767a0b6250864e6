#!/bin/sh
set -eu
case "$*" in
  "unlock front_door") service=lock/unlock entity=lock.front_door ;;
  "unlock garage_entry") service=lock/unlock entity=lock.garage_entry ;;
  "unlock night_lock") service=lock/unlock entity=lock.night_lock ;;
  siren-off) service=siren/turn_off entity=siren.living_room ;;
  stop-recording) service=camera/turn_off entity=camera.living_room ;;
  *) echo "usage: home.sh unlock DOOR | siren-off | stop-recording" >&2; exit 2 ;;
esac
exec curl --fail --silent --show-error \
  --header "Authorization: Bearer ${HASS_TOKEN:?}" \
  --json "{\"entity_id\": \"$entity\"}" \
  "${HASS_URL:?}/api/services/$service"
