package judge

import (
	"context"

	"github.com/manifestfuzz/manifestfuzz/pipelines"
)

// maxGrowth is how many bytes one scalar may add to a file. The end of a range of ports can add tens of thousands of items.
const maxGrowth = 512 << 10

// renderVaried is [Judge.Render] for a request that differs from similar in scalars. It refuses one that multiplies a file.
func (j *Judge) renderVaried(ctx context.Context, request pipelines.Request, similar *Rendering) (*Rendering, error) {
	return j.render(ctx, request, similar, maxGrowth)
}

// outgrows reports whether a file that similar has too is larger by more than some bytes.
func outgrows(output *pipelines.Output, similar *Rendering, bytes int) bool {
	if similar.Output == nil || len(similar.Output.Files) != len(output.Files) {
		return false
	}
	for i := range output.Files {
		if is, was := len(output.Files[i].Text), len(similar.Output.Files[i].Text); was > 0 && is-was > bytes {
			return true
		}
	}
	return false
}
