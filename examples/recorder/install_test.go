package recorder

import (
	"context"
	"fmt"
	"testing"

	"github.com/manifestfuzz/manifestfuzz/fuzz"
	"github.com/manifestfuzz/manifestfuzz/pipelines/recorder"
)

func TestInstall(t *testing.T) {
	install := recorder.Clientset(Params{Namespace: "shop"}, InstallMended)
	fuzz.Check(t, install)
}

func ExampleInstallBroken() {
	findings, err := fuzz.Find(context.Background(), recorder.Clientset(Params{Namespace: "shop"}, InstallBroken))
	if err != nil {
		panic(err)
	}
	for _, f := range findings {
		fmt.Printf("%s %s: %s=%q\n", f.Severity, f.Kind, f.Input, f.Value)
	}
	// Output: medium render-error: Namespace="111"
}
