"""This package holds tModLoader's MCP tools, which keep the interface of tmodloader-mcp's."""

from tmlrun.games.tmodloader.mcp_tools.files import FileTools, SnapshotTools
from tmlrun.games.tmodloader.mcp_tools.lifecycle import LifecycleTools
from tmlrun.games.tmodloader.mcp_tools.requests import CaptureTools, RequestTools

TOOLSETS = [LifecycleTools, RequestTools, CaptureTools, FileTools, SnapshotTools]
