#!/bin/sh
# Prints the path of a Node.js that satisfies .node-version: the one on PATH, or else a private copy in .cache/node,
# downloaded from NODEJS_ORG_MIRROR (by default nodejs.org).
set -eu
cd "$(dirname "$0")/.."
major="$(cat .node-version)"
directory="$PWD/.cache/node"

for candidate in node "$directory/bin/node" "$directory/node.exe"; do
  version="$("$candidate" --version 2>/dev/null | sed 's/^v//; s/\..*//')"
  if [ "${version:-0}" -ge "$major" ]; then exec "$candidate" --print process.execPath; fi
done

case "$(uname -m)" in
  x86_64) architecture=x64 ;;
  aarch64) architecture=arm64 ;;
  *) architecture="$(uname -m)" ;;
esac
case "$(uname -s)" in
  Linux) suffix="linux-$architecture.tar.gz" program=bin/node ;;
  Darwin) suffix="darwin-$architecture.tar.gz" program=bin/node ;;
  *) suffix="win-$architecture.zip" program=node.exe ;;
esac

url="${NODEJS_ORG_MIRROR:-https://nodejs.org/dist}/latest-v$major.x"
fail() {
  echo "Fixproof needs Node.js $major or later. PATH has none, and $1" >&2
  exit 1
}

mkdir -p .cache
download="$(mktemp -d "$PWD/.cache/node.XXXXXX")"
trap 'rm -rf "$download"' EXIT
cd "$download"
curl --fail --silent --show-error --location --retry 3 "$url/SHASUMS256.txt" | grep -- "-$suffix\$" >checksum ||
  fail "$url lists no $suffix."
archive="$(sed 's/.* //' checksum)"
curl --fail --silent --show-error --location --retry 3 --output "$archive" "$url/$archive" ||
  fail "the download of $url/$archive failed."
if command -v sha256sum >/dev/null; then sha256sum -c checksum; else shasum -a 256 -c checksum; fi >&2 ||
  fail "$url/$archive does not match its checksum."
case "$archive" in
  *.zip) unzip -q "$archive" ;;
  *) tar -xzf "$archive" ;;
esac
rm -rf "$directory"
mv node-*/ "$directory"
echo "$directory/$program"
