#!/bin/sh
# A compiler launcher that copies the object of the same name from the build in $OBJECTS_FROM.
set -eu
previous=
for word; do
  case $previous in
    -o) object=$word ;;
    -MF) : >"$word" ;;
  esac
  previous=$word
done
exec cp "$OBJECTS_FROM/$object" "$object"
