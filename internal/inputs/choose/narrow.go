package choose

import (
	"math"

	"github.com/manifestfuzz/manifestfuzz/properties"
)

// The domains, narrowed to a purpose.
var (
	// replicaCounts stay small, because a template may print one object for each.
	replicaCounts = properties.Counts.Between(0, 100)

	// positiveCounts are periods, thresholds and workers, for which zero means "unset".
	positiveCounts = properties.Counts.Between(1, math.MaxInt32)

	// positiveSizes are buffers and batches, for which zero means "unset".
	positiveSizes = properties.Sizes.Between(1, math.MaxInt64)

	cpuQuantities  = properties.Quantities.WithCommon("500m", 1, 0.5).WithHarmless("370m", "590m")
	byteQuantities = properties.Quantities.WithCommon("1Gi", "512Mi")

	// Nobody asks for the address "any" for a Service, or connects to it.
	assignedAddresses = properties.Addresses.WithCommon("10.0.0.10", "fd00::1")
	remoteEndpoints   = properties.Endpoints.WithCommon("db.example.com:5433", "192.0.2.10:5433")

	// settings are the entries that users add to a program's configuration. Some are sizes in bytes.
	settings = properties.Identifiers.WithCommon("other", int64(10485760))

	// versionTags are for a tag that the author calls a version, and so is no date and no branch.
	versionTags = properties.ImageTags.WithCommon("1.10", "latest", "nightly-v3.0", 16)

	// These formats have several lines, or quotes, whatever they hold.
	pemFiles  = properties.Files.WithCommon("-----BEGIN EXAMPLE-----\nZXhhbXBsZQ==\n-----END EXAMPLE-----")
	jsonFiles = properties.Files.WithCommon(`{"type":"example"}`, "{\n  \"type\": \"example\"\n}")

	// plainLabels is for a label of one known purpose, such as a component's name.
	plainLabels = properties.LabelValues.WithCommon("platform")

	// plainArguments is for a program's name, or an argument of one known purpose.
	plainArguments = properties.Arguments.WithCommon("--log-level=debug")
)
