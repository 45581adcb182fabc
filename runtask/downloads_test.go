package runtask

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/plangate/plangate/runtask/fakehcp"
)

// The harness has 8 MiB for small runs and 40 MiB for large ones, of which one run
// may have 20.

// digestArchive reads the archive twice, and answers with its digest.
func digestArchive(_ context.Context, run Run) (Verdict, error) {
	hash := sha256.New()
	for range 2 {
		hash.Reset()
		archive, err := run.Archive()
		if err != nil {
			return Verdict{}, err
		}
		if _, err := io.Copy(hash, archive); err != nil {
			return Verdict{}, err
		}
	}
	return Verdict{Passed: true, Message: fmt.Sprintf("%x", hash.Sum(nil))}, nil
}

func TestADownloadOfAnySizeArrivesWhole(t *testing.T) {
	h := newHarness(t, digestArchive).start()
	for size, downloads := range map[int]int{0: 1, blockBytes: 1, 3 << 20: 1, 25 << 20: 3} {
		content := noise(size)
		chunked := first(9, fakehcp.ArchiveBlob, func(w http.ResponseWriter, _ *http.Request) {
			_ = http.NewResponseController(w).Flush()
			_, _ = w.Write(content)
		})
		for _, spec := range []fakehcp.Spec{{Archive: content}, {Archive: content, Intercept: chunked}} {
			run := h.send(spec)
			h.expect(run, "passed", fmt.Sprintf("%x", sha256.Sum256(content)))
			if run.Calls(fakehcp.ArchiveBlob) != downloads {
				t.Errorf("%d bytes: %d downloads", size, run.Calls(fakehcp.ArchiveBlob))
			}
		}
	}
}

func TestABreakInTheStreamedPartIsRetried(t *testing.T) {
	content := noise(25 << 20)
	h := newHarness(t, digestArchive).start()
	run := h.send(fakehcp.Spec{Archive: content, Intercept: first(2, fakehcp.ArchiveBlob, func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(content[:24<<20])
		reset(w, r)
	})})
	h.expect(run, "passed", fmt.Sprintf("%x", sha256.Sum256(content)))
}

func TestLargeDownloadsWaitForMemoryAndDoNotHoldUpSmallOnes(t *testing.T) {
	var holding atomic.Int32
	release := make(chan struct{})
	h := newHarness(t, func(ctx context.Context, run Run) (Verdict, error) {
		if run.Archive != nil {
			if _, err := run.Buffer.Fill(Plan, Archive); err != nil {
				return Verdict{}, err
			}
			holding.Add(1)
			<-release
		}
		return echoPlan(ctx, run)
	})
	h.timing.heartbeat = 50 * time.Millisecond
	h.start()
	archive := noise(15 << 20)
	var runs []*fakehcp.Run
	for i := range 12 {
		runs = append(runs, h.send(fakehcp.Spec{Workspace: fmt.Sprint(i), Plan: whole.Plan, Archive: archive}))
	}
	for _, run := range runs {
		h.until("each run has a heartbeat", func() bool { return run.Running() > 0 && run.Calls(fakehcp.ArchiveBlob) > 0 })
	}
	h.until("the memory is full", func() bool { return holding.Load() >= 2 })
	h.expect(h.send(whole), "passed", "whole")
	if holding.Load() != 2 {
		t.Errorf("%d archives of 15 MiB are in 40 MiB", holding.Load())
	}
	close(release)
	for _, run := range runs {
		h.expect(run, "passed", "whole")
	}
}

func TestOneWorkspacesStalledDownloadsLeaveRoomForOthers(t *testing.T) {
	h := newHarness(t, echoPlan)
	h.config.Drain = time.Millisecond
	h.start()
	for range 20 {
		h.send(fakehcp.Spec{Workspace: "stalled", Intercept: first(99, fakehcp.PlanBlob, hang)})
	}
	h.expect(h.send(whole), "passed", "whole")
}

func TestOnlyTheAPIsOwnRefusalIsErrRefused(t *testing.T) {
	h := newHarness(t, func(_ context.Context, run Run) (Verdict, error) {
		_, err := run.Archive()
		return Verdict{Message: fmt.Sprint("refused: ", errors.Is(err, ErrRefused))}, nil
	})
	h.timing.retryFor = 0
	h.start()
	for _, c := range []struct {
		call    fakehcp.Call
		code    int
		refused bool
	}{
		{fakehcp.GetArchive, http.StatusUnauthorized, true},
		{fakehcp.GetArchive, http.StatusForbidden, true},
		{fakehcp.GetArchive, http.StatusNotFound, true},
		{fakehcp.GetArchive, http.StatusBadGateway, false},
		{fakehcp.ArchiveBlob, http.StatusForbidden, false},
	} {
		run := h.send(fakehcp.Spec{Archive: []byte("x"), Intercept: first(99, c.call, status(c.code))})
		h.expect(run, "failed", fmt.Sprint("refused: ", c.refused))
	}
}
