"""Shows progress from the start, however fast the machine is."""

from treeport import progress
from treeport.runtime import meter

progress.QUIET_SECONDS, meter._TICK = 0, 0.01
