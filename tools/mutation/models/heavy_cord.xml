<!-- A cord with inertia of its own pulls on both links of an arm, each of which has sensors of force and torque. -->
<mujoco>
  <option timestep="0.002"/>
  <worldbody>
    <site name="anchor" pos="0 0.1 1.3"/>
    <body pos="0 0 1">
      <joint axis="0 1 0" damping="0.02"/>
      <joint axis="0 0 1" damping="0.02"/>
      <geom type="capsule" fromto="0 0 0 0.3 0 0" size="0.02"/>
      <site name="shoulder"/>
      <site name="guide" pos="0.2 0 0.05"/>
      <body pos="0.3 0 0">
        <joint axis="0 1 0" damping="0.02"/>
        <geom type="capsule" fromto="0 0 0 0.2 0 0" size="0.02"/>
        <site name="elbow"/>
        <site name="tip" pos="0.15 0.02 0.03"/>
      </body>
    </body>
  </worldbody>
  <tendon>
    <spatial armature="0.5" stiffness="20"><site site="anchor"/><site site="guide"/><site site="tip"/></spatial>
  </tendon>
  <sensor>
    <force site="shoulder"/>
    <torque site="shoulder"/>
    <force site="elbow"/>
    <torque site="elbow"/>
  </sensor>
</mujoco>
