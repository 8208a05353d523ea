#!/usr/bin/env bash
# build.sh BUILD_DIRECTORY OUTPUT_DIRECTORY: packs a build with the prefix /usr, and prints the path.
set -euo pipefail
umask 022
here=$(cd "$(dirname "$0")" && pwd)
build=$(realpath "$1")
output=$(realpath "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tree=$work/debian/weir # where dpkg's own tools expect it

meson install -C "$build" --destdir "$tree" --strip --quiet >&2
cd "$tree"
gzip -9n usr/share/man/man*/*
manual=usr/share/doc/weir
{
    cat "$manual/LICENSE"
    printf '\nThe dashboard has dygraphs built in, under these terms:\n\n'
    cat /usr/share/doc/libjs-dygraphs/copyright
} >"$manual/copyright"
rm "$manual/LICENSE"
gzip -9n <"$manual/CHANGELOG.md" >"$manual/changelog.gz"
rm "$manual/CHANGELOG.md"

mkdir DEBIAN
cp "$here"/{conffiles,triggers} DEBIAN
install -m 755 "$here"/{postinst,prerm,postrm} DEBIAN
find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums

cd "$work"
cp "$here/control" debian
version=$("$tree/usr/bin/weir" --version | cut -d' ' -f2)
printf 'weir (%s) stable; urgency=medium\n\n  * See the changelog.\n\n -- %s  %s\n' "$version" \
    "$(sed -n 's/^Maintainer: //p' debian/control)" "$(date -R)" >debian/changelog
dpkg-shlibdeps "$tree/usr/bin/weir" "$tree"/usr/lib/*/libweir.so.*.*.* >&2
dpkg-gencontrol -P"$tree" \
    -Vbuilt-using="$(dpkg-query -W -f '${source:Package} (= ${source:Version})' libjs-dygraphs)"
package=$output/weir_${version}_$(dpkg --print-architecture).deb
dpkg-deb --root-owner-group --build "$tree" "$package" >/dev/null
echo "$package"
