//go:build !unix

package command

import "os/exec"

// endWithChildren keeps the default where there are no process groups: a limit ends the program alone.
func endWithChildren(*exec.Cmd) {}
