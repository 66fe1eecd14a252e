"""PyBullet's software renderer, in the studio's camera conventions."""

from collections.abc import Sequence

import numpy as np
import trimesh

from studio.core.arrays import Array, Image, Indices, unit
from studio.core.frame import Calibration
from studio.core.mesh import Mesh
from studio.core.pose import Pose
from studio.motion.bullet import Bullet, pybullet

NEAR, FAR = 0.1, 3.0


def add_surface(
    bullet: Bullet, mesh: Mesh, colour: Sequence[float], pose: Pose, flat: bool = False
) -> int:
    """A body that is only seen. A `flat` one keeps every edge sharp."""
    surface = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    if flat:
        vertices, faces = surface.triangles.reshape(-1, 3), np.arange(mesh.faces.size)
        normals = unit(surface.triangles_cross).repeat(3, axis=0)
    else:
        vertices, faces = surface.vertices, surface.faces.ravel()
        normals = unit(surface.faces_sparse @ surface.triangles_cross)  # weighted by area
    shape = bullet.createVisualShape(
        pybullet.GEOM_MESH, vertices=vertices.tolist(), indices=faces.tolist(),
        normals=normals.tolist(), uvs=np.zeros((len(vertices), 2)).tolist(), rgbaColor=(*colour, 1),
    )  # fmt: skip
    body: int = bullet.createMultiBody(0, -1, shape, pose.position, pose.quaternion_xyzw)
    bullet.changeVisualShape(body, -1, flags=pybullet.VISUAL_SHAPE_DOUBLE_SIDED)
    return body


def render(bullet: Bullet, camera: Calibration, **light: object) -> tuple[Image, Array, Indices]:
    """Each pixel's colour, depth and body. Where there is nothing, they are any, 0 and -1."""
    width, height, (fx, fy), (cx, cy) = camera.width, camera.height, camera.focal, camera.centre
    view = np.diag([1, -1, -1, 1]) @ camera.pose.inverse().matrix
    # The software renderer samples each pixel at its lower left corner.
    projection = np.array([
        [2 * fx / width, 0, 1 - 2 * cx / width, 0],
        [0, 2 * fy / height, 2 * (cy + 1) / height - 1, 0],
        [0, 0, (FAR + NEAR) / (NEAR - FAR), 2 * FAR * NEAR / (NEAR - FAR)],
        [0, 0, -1, 0],
    ])  # fmt: skip
    _, _, colour, buffer, bodies = bullet.getCameraImage(
        width, height, view.T.ravel().tolist(), projection.T.ravel().tolist(), **light
    )
    buffer = np.asarray(buffer, dtype=np.float32).reshape(height, width)
    image = np.asarray(colour, dtype=np.uint8).reshape(height, width, 4)[..., :3].copy()
    depth = FAR * NEAR / (FAR - (FAR - NEAR) * buffer)
    depth[buffer > 0.9999] = 0
    return image, depth, np.asarray(bodies).reshape(height, width)
