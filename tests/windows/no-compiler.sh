#!/bin/sh
# Stands in for the C compiler and the archiver, by writing an empty file for each output.
for argument; do
  case $argument in
    -Fo*) : >"${argument#-Fo}" ;;
    -out:*) : >"${argument#-out:}" ;;
  esac
done
