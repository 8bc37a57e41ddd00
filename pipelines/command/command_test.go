package command_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
	"github.com/manifestfuzz/manifestfuzz/pipelines/command"
)

const asProgram = "-as-program"

// TestMain lets the test binary stand in for the user's program.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != asProgram {
		os.Exit(m.Run())
	}
	if err := program(os.Args[2], os.Args[3:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func program(verb string, args []string) error {
	switch verb {
	case "echo":
		fmt.Print(strings.Join(args, "|"))
	case "env":
		fmt.Print(os.Getenv(args[0]))
	case "cat":
		data, err := os.ReadFile(args[0])
		fmt.Print(string(data))
		return err
	case "exit":
		fmt.Fprintln(os.Stderr, "no good")
		status, _ := strconv.Atoi(args[0])
		os.Exit(status)
	case "flood":
		for {
			fmt.Println("more")
		}
	case "spawn":
		return exec.Command(os.Args[0], asProgram, "call", args[0]).Run()
	case "call":
		conn, err := net.Dial("tcp", args[0])
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, conn)
		return err
	case "hang":
		time.Sleep(time.Hour)
	}
	return nil
}

func spec(args ...string) command.Spec {
	return command.Spec{
		Args:   append([]string{os.Args[0], asProgram}, args...),
		Inputs: []pipelines.Input{{Name: "name", Default: "web"}, {Name: "count", Default: 2}},
	}
}

func TestHandingOver(t *testing.T) {
	const awkward = `$(id) "a" <b> {{count}}`
	withEnv := spec("env", "APP")
	withEnv.Env = []string{"APP=x-{{count}}"}
	for want, s := range map[string]command.Spec{
		"--name=" + awkward + "|2":      spec("echo", "--name={{name}}", "{{count}}"),
		`n="$(id) \"a\" <b> {{count}}"`: spec("echo", "n={{json name}}"),
		awkward:                         spec("env", "name"),
		"x-2":                           withEnv,
		`{"count":2,"name":"$(id) \"a\" <b> {{count}}"}` + "\n": spec("cat", "{{values.json}}"),
		"count: 2\nname: " + awkward + "\n":                     spec("cat", "{{values.yaml}}"),
	} {
		output, err := command.New(s).Render(t.Context(), pipelines.Request{Values: pipelines.Values{"name": awkward}})
		if err != nil || output.Files[0].Text != want {
			t.Errorf("%v: got %v, %v, want %q", s.Args[2:], output, err, want)
		}
	}
}

func TestJSONListsAndStreams(t *testing.T) {
	const object = `{"apiVersion": "v1", "kind": "Secret"}`
	output, err := command.New(spec("echo", "["+object+",\n"+object+"]\n"+object)).Render(t.Context(), pipelines.Request{})
	if err != nil {
		t.Fatal(err)
	}
	if objects, err := pipelines.Decode(output); err != nil || len(objects) != 3 {
		t.Errorf("got %v, %v", objects, err)
	}
}

func TestFailures(t *testing.T) {
	for _, row := range []struct {
		spec   command.Spec
		change func(*command.Spec)
		values pipelines.Values
		class  string
		want   string
	}{
		{spec: spec("exit", "1"), class: "fault", want: "exit status 1: no good"},
		{spec: spec("exit", "3"), change: func(s *command.Spec) { s.RefusalStatus = 3 }, class: "refusal", want: "no good"},
		{spec: spec("exit", "1"), change: func(s *command.Spec) { s.RefusalStatus = 3 }, class: "fault", want: "no good"},
		{spec: spec("flood"), change: func(s *command.Spec) { s.MaxOutput = 100 }, class: "fault", want: "more than 100 bytes"},
		{spec: spec("hang"), change: func(s *command.Spec) { s.Timeout = 200 * time.Millisecond }, class: "fault", want: "did not finish"},
		{spec: spec("echo"), values: pipelines.Values{"name": "a\x00"}, class: "refusal", want: "NUL"},
		{spec: spec("echo"), values: pipelines.Values{"count": "two"}, class: "refusal", want: "does not take a string"},
		{spec: spec("echo", "{{nick}}"), class: "harness", want: "{{nick}} names no declared input"},
		{spec: spec("echo"), change: func(s *command.Spec) { s.Inputs[0].Name = "a.b" }, class: "harness", want: "a.b never reaches"},
		{spec: spec("echo"), change: func(s *command.Spec) { s.Inputs[0].Name = "count" }, class: "harness", want: "twice"},
		{spec: spec("echo"), change: func(s *command.Spec) { s.Args[0] = "{{name}}" }, class: "harness", want: "must not choose the program"},
		{spec: command.Spec{Args: []string{"no-such-renderer"}}, class: "harness", want: "start no-such-renderer"},
		{class: "harness", want: "empty"},
	} {
		if row.change != nil {
			row.change(&row.spec)
		}
		_, err := command.New(row.spec).Render(t.Context(), pipelines.Request{Values: row.values})
		var failure *pipelines.Error
		class := "harness"
		if errors.As(err, &failure) {
			class = "fault"
		} else if errors.Is(err, pipelines.ErrRefused) {
			class = "refusal"
		}
		if err == nil || class != row.class || !strings.Contains(err.Error(), row.want) {
			t.Errorf("got a %s (%v), want a %s with %q", class, err, row.class, row.want)
		}
	}
}

// The program's child holds a connection to the test, which closes only when it ends.
func TestStoppingEndsTheChildrenToo(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	done := make(chan error, 1)
	go func() {
		_, err := command.New(spec("spawn", listener.Addr().String())).Render(ctx, pipelines.Request{})
		done <- errors.Join(err, listener.Close())
	}()
	conn, err := listener.Accept()
	if err != nil {
		t.Fatal(err, <-done)
	}
	defer func() { _ = conn.Close() }()
	cancel()
	if err := <-done; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
}

func TestReproduce(t *testing.T) {
	s := spec()
	s.Args, s.Dir = []string{"render", "--file={{values.json}}", "{{name}}"}, "my dir"
	got := command.New(s).(pipelines.Reproducer).Reproduce(pipelines.Request{Values: pipelines.Values{"name": "a b"}})
	const want = `(values=$(mktemp -d) && printf %s '{"count":2,"name":"a b"}' >"$values"/values.json && cd -- 'my dir' && render --file="$values"/values.json 'a b')`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
