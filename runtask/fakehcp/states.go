package fakehcp

import (
	"bytes"
	"crypto/md5"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
)

func (e *Estate) stateRoutes() map[string]func(call) {
	return map[string]func(call){
		"POST workspaces/{workspace}/actions/lock":   lockWorkspace,
		"POST workspaces/{workspace}/actions/unlock": unlockWorkspace,
		"POST workspaces/{workspace}/state-versions": e.createState,
		"GET workspaces/{workspace}/current-state-version": func(c call) {
			if len(c.workspace.States) == 0 {
				c.WriteHeader(http.StatusNotFound)
				return
			}
			c.answer(http.StatusOK, c.workspace.stateVersion())
		},
		"GET workspaces/{workspace}/states/{number}/download": func(c call) {
			number, _ := strconv.Atoi(c.PathValue("number"))
			send(c.ResponseWriter, c.workspace.States[number])
		},
	}
}

func lockWorkspace(c call) {
	if c.workspace.LockedBy != "" {
		c.refuse(http.StatusConflict, "workspace already locked")
		return
	}
	c.workspace.LockedBy = c.token
	c.answer(http.StatusOK, c.workspace.resource())
}

func unlockWorkspace(c call) {
	switch c.workspace.LockedBy {
	case "":
		c.refuse(http.StatusConflict, "workspace already unlocked")
	case c.token:
		c.workspace.LockedBy = ""
		c.answer(http.StatusOK, c.workspace.resource())
	default:
		c.refuse(http.StatusConflict, "workspace is locked by User someone")
	}
}

// State returns the workspace's current state, or nil.
func (w *Workspace) State() []byte {
	if len(w.States) == 0 {
		return nil
	}
	return w.States[len(w.States)-1]
}

func (w *Workspace) stateVersion() *resource {
	number := len(w.States) - 1
	return &resource{kind: "state-versions", id: fmt.Sprint("sv-", number), attributes: map[string]any{
		"hosted-state-download-url": fmt.Sprintf("/api/v2/workspaces/%s/states/%d/download", w.id(), number),
		"resources-processed":       true,
	}}
}

type stateHeader struct {
	Serial  int64
	Lineage string
}

// createState checks the serial as OTF does, and the lock and the lineage as only HCP Terraform does.
func (e *Estate) createState(c call) {
	type attributes struct {
		stateHeader
		MD5   string
		State []byte
		Force bool
	}
	version := decode[sent[attributes]](c).Attributes
	current := stateHeader{Serial: -1, Lineage: version.Lineage}
	_ = json.Unmarshal(c.workspace.State(), &current)
	isRepeated := version.Serial == current.Serial && bytes.Equal(version.State, c.workspace.State())
	switch {
	case version.Force || c.workspace.LockedBy != c.token:
		e.server.breach("a state of %s was forced, or written without its lock", c.workspace.id())
		c.refuse(http.StatusConflict, "the workspace must be locked by the user that creates a state version")
	case version.MD5 != fmt.Sprintf("%x", md5.Sum(version.State)):
		c.refuse(http.StatusUnprocessableEntity, "the MD5 is not that of the state")
	case version.Lineage != current.Lineage:
		c.refuse(http.StatusConflict, "the lineage is not that of the current state")
	case version.Serial <= current.Serial && !isRepeated:
		c.refuse(http.StatusConflict, "the serial is not greater than that of the current state")
	default:
		c.workspace.States = append(c.workspace.States, version.State)
		c.answer(http.StatusCreated, c.workspace.stateVersion())
	}
}
