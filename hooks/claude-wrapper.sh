#!/bin/sh
# Starts Claude Code for its editor extension, but only in a trusted checkout. `trustcheck setup` wrote this.
# The extension gives the path of its own Claude Code first, unless it has none.
case ${1-} in
  /*) ;;
  *) set -- claude "$@" ;;
esac
exec @TRUSTCHECK@ run -- "$@"
