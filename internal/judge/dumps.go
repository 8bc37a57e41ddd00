package judge

import "strings"

// dumpSize is the length from which a line can hold all the values of a target.
const dumpSize = 1 << 10

// MayBeDump reports whether a leaf is one long line, as JSON and base64 are.
func (l Leaf) MayBeDump() bool { return len(l.Value) >= dumpSize && !strings.Contains(l.Value, "\n") }

// SetDumps names the places in which such a line holds all the values. No other method may run meanwhile.
func (j *Judge) SetDumps(places map[Place]bool) { j.dumps = places }

// IsDump reports whether a leaf holds all the values. Like a checksum, it follows every input, and so tells of none.
func (j *Judge) IsDump(l Leaf) bool { return j.dumps[l.Place] && l.MayBeDump() }
