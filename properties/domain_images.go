package properties

import (
	// The digest parser knows only the hashes that are linked in.
	_ "crypto/sha256"
	_ "crypto/sha512"
	"math"
	"regexp"
	"strings"

	"github.com/distribution/reference"
)

const sampleDigest = "sha256:9f2c4e71b0a85d36c1e7f4092ab6d853e0c79a14f5b2d68307ce91a4b5f60d28"

// branchTag is a branch and a commit, as CI systems tag a build. It is longer than a label.
const branchTag = "feature-new-payment-form-3f9c2ab8d41e7605c9a1b2d3e4f5a6b7c8d9e0f1"

// The domains of container images.
var (
	// Images are whole references: repository, tag and digest.
	Images = Domain{&domain{
		name: "image", text: isImage,
		common:   valueList("shop/web:1.10", "registry.example.com:5000/shop/web", "shop/web:v1.3.1@"+sampleDigest),
		rare:     valueList("111", "no", "[fd00::1]:5000/web"),
		harmless: valueList("zqvexa", "xkwomb"),
	}}

	// Repositories are references without a tag, and registries.
	Repositories = Domain{&domain{
		name: "repository", text: func(s string) bool { return isImage(s + "/a") },
		common:   valueList("mirror.example.com", "registry.example.com:5000/shop"),
		rare:     valueList("111", "no", "[fd00::1]:5000"),
		harmless: markerWords,
	}}

	// ImageTags are tags, perhaps pinned by a digest, and the bare numbers that people give for them.
	ImageTags = Domain{&domain{
		name: "image-tag", text: func(s string) bool { return !strings.Contains(s, "/") && isImage("a:"+s) },
		whole: &wholeRange{1, exactWhole}, alphabet: mixedRunes + "-_.", longest: 128,
		common:   valueList("1.10", "latest", "nightly-v3.0", "20240101", "1234e56", "v1.3.1@"+sampleDigest, branchTag, 20240101, 16),
		rare:     valueList("no", "0123", "_build_", longestLabel+"."+longestLabel+"0"),
		harmless: valueList("37.59.83", "41.67.29", "43.61.79"),
	}}

	// Digests pin an image by its content.
	Digests = Domain{&domain{
		name: "digest", text: func(s string) bool { return isImage("a@" + s) },
		common:   valueList(sampleDigest),
		rare:     valueList("sha256:"+strings.Repeat("0", 64), "sha512:"+strings.Repeat("5e", 64)),
		harmless: valueList("sha256:"+strings.Repeat("c37d", 16), "sha256:"+strings.Repeat("b59f", 16)),
	}}

	// Versions have one to three numbers, and perhaps a pre-release and a build.
	Versions = Domain{&domain{
		name: "version", text: versionPattern.MatchString, whole: &wholeRange{0, math.MaxInt32},
		common:   valueList("1.30", "v1.31.2", "1.31.0-rc.1", "v1.31.2+build1"),
		rare:     valueList("2.0", "16", 16),
		harmless: valueList("37.59.83", "41.67.29", "43.61.79"),
	}}
)

var versionPattern = regexp.MustCompile(
	`^v?(0|[1-9]\d{0,8})(\.(0|[1-9]\d{0,8})){0,2}(-[A-Za-z][A-Za-z\d-]*(\.(0|[1-9]\d*))?)?(\+[A-Za-z\d-]+(\.[A-Za-z\d-]+)*)?$`)

func isImage(s string) bool {
	_, err := reference.ParseNormalizedNamed(s)
	return err == nil
}
