package rules

import "testing"

func TestSkippedStagesFindNothingAndChangeNothing(t *testing.T) {
	full, err := compile(nil)
	if err != nil {
		t.Fatal(err)
	}
	quick, err := compile(idleStages)
	if err != nil {
		t.Fatal(err)
	}
	if len(full.Modules) == 0 {
		t.Fatal("nothing was compiled")
	}
	for name, module := range full.Modules {
		for i, want := range module.Rules {
			if got := quick.Modules[name].Rules[i]; !got.Equal(want) {
				t.Errorf("%s needs a stage that is skipped:\nwith it:    %v\nwithout it: %v", want.Location, want, got)
			}
		}
	}
}
