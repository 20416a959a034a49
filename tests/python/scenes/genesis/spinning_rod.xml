<!-- A rod that slides and spins on the floor, under elliptic cones. -->
<mujoco model="spinning_rod">
  <option cone="elliptic"/>
  <worldbody>
    <geom type="plane" size="1 1 1"/>
    <body pos="0 0 0.099"><freejoint/><geom type="capsule" size="0.1" fromto="-0.1 0 0 0.1 0 0" mass="1"/></body>
  </worldbody>
  <keyframe><key qvel="2 0 -0.1 0 0 5"/></keyframe>
</mujoco>
