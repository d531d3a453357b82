"""Who is in the chair, and which model they go on with."""

import logging
from dataclasses import replace

from ..engine.model import Model
from ..engine.portable import untrained_model
from ..errors import UserError
from ..interface.notices import Notice
from .acquisition import Acquisition
from .calibration.manager import CalibrationManager
from .config import Config
from .dependencies import Dependencies
from .memory import Memory
from .models import Models
from .output import Output
from .stored import Resumed, StoredModel, last_model, read_pointer, with_earlier_learning
from .visit import Visit, new_visit_id
from .workspace import DEFAULT_PARTICIPANT, SIMULATED_PARTICIPANT, Workspace

log = logging.getLogger(__name__)


class Participants:
    """It begins with the `given` model, or else with the first participant's own."""

    def __init__(
        self,
        world: Dependencies,
        config: Config,
        acquisition: Acquisition,
        visit: Visit,
        models: Models,
        memory: Memory,
        output: Output,
        calibrations: CalibrationManager,
        given: StoredModel | None,
    ) -> None:
        self._world, self._config, self._acquisition, self._visit = world, config, acquisition, visit
        self._models, self._memory, self._output, self._calibrations = models, memory, output, calibrations
        self._simulating = world.simulated
        self._untrained = None if given else untrained_model(config.settings)
        self._unreadable: tuple[Notice | None, StoredModel | None] = (None, None)
        self._chosen = given.path if given else None
        self.resume(*((given, None) if given else self._model_to_begin_with(visit.workspace)))

    @property
    def unreadable(self) -> Notice | None:
        """Why the participant's last model could not be resumed, for as long as its substitute is in use."""
        notice, substitute = self._unreadable
        return notice if self._models.loaded is substitute else None

    def last_model(self, workspace: Workspace) -> Resumed:
        """What this participant goes on with. It reads files and changes nothing, so any thread may ask."""
        if self._untrained:
            return self.with_earlier_learning(self._untrained, workspace)
        return last_model(workspace, self._config, self._memory.is_real)

    def with_earlier_learning(self, untrained: Model, workspace: Workspace) -> Resumed:
        return with_earlier_learning(untrained, workspace, self._config, self._memory.is_real)

    def workspace_of(self, participant: str) -> Workspace:
        """A simulator on LSL stands in for an amplifier in rehearsals, but never in a folder that has had real EEG."""
        workspace, eeg = Workspace(self._visit.workspace.root, participant), self._acquisition.eeg
        apart = self._simulating or bool(eeg and eeg.listing.is_simulated and not read_pointer(workspace).simulated)
        return replace(workspace, simulated=apart)

    def change(self, name: str) -> None:
        """Nothing of the last participant carries over. The same name starts a new file if recording had stopped.

        Whoever follows an unnamed person is a new visitor, even if they give no name either.
        """
        self._calibrations.refuse_if_active()
        if (workspace := self.workspace_of(name)) != self._visit.workspace or not workspace.is_named:
            self._change_workspace(workspace)
            self.resume(*(self._model_to_begin_with(workspace) if self._untrained else (None, None)))
        elif self._visit.recording.state == "stopped":
            self.record_anew()

    def identify(self, same_person: bool) -> None:
        if same_person:
            self._memory.vouch()
        else:
            self._calibrations.refuse_if_active()
            self._memory.restore()
            self.change(DEFAULT_PARTICIPANT)

    def follow_amplifier(self) -> bool:
        """Move to another folder if a new connection calls for that. Says whether it did."""
        if (workspace := self.workspace_of(self._visit.participant)) == self._visit.workspace:
            return False
        self._calibrations.close()
        kept = self._models.in_use if workspace.simulated else None
        self._change_workspace(workspace)
        self.resume(*((kept, None) if kept else self.last_model(workspace)))
        return True

    def drop_rehearsal(self) -> None:
        """At real EEG, let go of what a simulator on LSL has taught, unless the operator chose that very file."""
        workspace, loaded = self._visit.workspace, self._models.loaded
        if not (loaded and self._memory.is_real) or workspace.simulated or self._calibrations.active:
            return
        if loaded.model.info.simulated and loaded.path != self._chosen:
            self.resume(*self.last_model(workspace))
        elif self._memory.rehearsed:
            self.resume(loaded)

    def simulate(self) -> None:
        """Simulated EEG is filed apart, so that no real person's model learns from it."""
        if (stand_in := self._world.stand_in) is None:
            raise UserError("This service has no simulator. Run `realtime-spd start --simulate`.")
        if self._visit.session.source or stand_in.player:
            raise UserError("This service has had an amplifier. Stop it, and run `realtime-spd start --simulate`.")
        self.change(SIMULATED_PARTICIPANT)
        self._simulating = True
        stand_in.switch_on()

    def resume(self, stored: StoredModel | None, unreadable: Notice | None = None, checked: bool = False) -> None:
        """Begin with this model, or with none. If `checked`, one that does not fit the amplifier is refused."""
        if (plan := self._calibrations.plan) and plan.start:
            raise UserError("A calibration is giving feedback from the model in use. Finish or cancel it first.")
        self._models.use(stored, checked)
        self._unreadable = unreadable, self._models.loaded
        self.remember()
        if stored:
            self._calibrations.note_loaded(stored.path)
        if stored and stored.path:
            log.info("%s goes on with %s.", self._visit.participant, stored.path)

    def load(self, stored: StoredModel) -> None:
        self.resume(stored, checked=True)
        self._chosen = stored.path
        self._memory.note_choice(stored, self._visit.workspace)

    def revert(self, earlier: StoredModel) -> None:
        """`earlier` has the path of the learned model whose place it takes."""
        self.load(earlier)
        self._memory.restore()

    def record_anew(self, calibrating: bool = False) -> None:
        """A recording replays only from its start, so the model goes on in a new pipeline."""
        kept, pipeline = self._models.in_use, self._visit.session.pipeline
        self._begin_recording(self._visit.workspace, calibrating)
        if kept and pipeline:
            if self._memory.rehearsed and not kept.model.info.simulated:
                self._chosen = None  # What was chosen is not what the simulator has made of it.
            kept = replace(kept, model=self._memory.signed(pipeline.adapted_model(), self._visit.workspace))
        self._models.use(kept, checked=False)
        self._memory.carry_on(self._visit.session.pipeline)

    def remember(self) -> None:
        self._memory.follow(self._visit.session.pipeline, self._models.loaded, self._visit.workspace)

    def _model_to_begin_with(self, workspace: Workspace) -> Resumed:
        if self._config.resume:
            return self.last_model(workspace)
        return StoredModel(self._untrained) if self._untrained else None, None

    def _change_workspace(self, workspace: Workspace) -> None:
        self._memory.save()
        self._begin_recording(workspace)
        self._visit.id = new_visit_id()
        self._models.forget_mode()
        self._output.commands.clear()
        self._calibrations.progress = None

    def _begin_recording(self, workspace: Workspace, calibrating: bool = False) -> None:
        self._visit.begin_anew(workspace, calibrating)
        self._acquisition.markers.forget_held()  # They are from the time of the last recording, and its participant.
        if self._acquisition.eeg:
            self._visit.recorded.connect(self._acquisition.eeg)
