// Package userfile reads the files of a target, and holds the limits on them.
package userfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxInput is the size of the largest file that is read.
	MaxInput = 32 << 20
	// MaxOutput is the size of the largest rendering.
	MaxOutput = 64 << 20
	// RenderTimeout is the time that one rendering may take.
	RenderTimeout = 20 * time.Second
)

// Read returns the bytes of a regular file of at most [MaxInput] bytes. It
// follows links. Its errors name the file.
func Read(path string) ([]byte, error) {
	// Opening a named pipe would block, so look first.
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "read", Path: path, Err: errors.New("not a regular file")}
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, MaxInput+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxInput {
		return nil, &fs.PathError{Op: "read", Path: path, Err: fmt.Errorf("larger than the limit of %d MiB", MaxInput>>20)}
	}
	return data, nil
}

// ReadText is [Read] for text: it drops a byte-order mark, and decodes UTF-16
// where the mark announces it.
func ReadText(path string) (string, error) {
	data, err := Read(path)
	if err != nil {
		return "", err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", &fs.PathError{Op: "read", Path: path, Err: err}
	}
	return string(text), nil
}

// ReadStream is [ReadText] for what a program prints, of at most [MaxOutput] bytes.
func ReadStream(stream io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(stream, unicode.BOMOverride(transform.Nop)), MaxOutput+1))
	if len(data) > MaxOutput {
		return "", fmt.Errorf("the input is larger than the limit of %d MiB", MaxOutput>>20)
	}
	return string(data), err
}
