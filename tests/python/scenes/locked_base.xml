<!-- An arm on a rail that a damper holds still. A weld pulls its hand to a mocap body. -->
<mujoco model="locked_base">
  <worldbody>
    <body name="target" mocap="true" pos="0.3 0 1.4"/>
    <body pos="0 0 1">
      <joint type="slide" axis="1 0 0" damping="1e11"/>
      <geom size="0.2"/>
      <body name="arm">
        <joint axis="0 1 0" damping="1"/>
        <geom type="capsule" fromto="0 0 0 0.3 0 0.4" size="0.03"/>
      </body>
    </body>
  </worldbody>
  <equality>
    <connect body1="arm" body2="target" anchor="0.3 0 0.4"/>
  </equality>
</mujoco>
