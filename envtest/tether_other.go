//go:build !unix

package envtest

// tether runs the binaries as they are: here only [Server.Stop] ends them.
func tether(_ string, bin binaries) (launchers binaries, cut func(), err error) {
	return bin, func() {}, nil
}
