<!-- Servos, a motor, an equality, friction loss, a limit and contacts, in all of which Genesis is right. -->
<mujoco model="every_row">
  <worldbody>
    <geom type="plane" size="1 1 1"/>
    <body name="cart" pos="0 0 0.099">
      <joint name="lift" type="slide" axis="0 0 1" damping="1"/>
      <joint name="rail" type="slide" axis="1 0 0" frictionloss="0.5" armature="0.1"/>
      <geom size="0.1" mass="2" friction="0.7"/>
      <body name="boom" pos="0 0 0.4">
        <joint name="boom" axis="0 1 0" range="-20 1" damping="0.1" stiffness="0.5"/>
        <geom type="capsule" size="0.02" fromto="0 0 0 0.2 0 0"/>
        <body name="jib" pos="0.2 0 0">
          <joint name="jib" axis="0 1 0"/>
          <geom type="capsule" size="0.02" fromto="0 0 0 0.1 0 0"/>
          <geom size="0.01" pos="0.1 0 0.03" contype="0" conaffinity="0"/>
        </body>
      </body>
    </body>
  </worldbody>
  <equality><joint joint1="jib" joint2="boom" polycoef="0 0.5 0 0 0"/></equality>
  <actuator>
    <motor joint="lift" gear="3" ctrlrange="-1 1"/>
    <velocity joint="rail" kv="4" ctrlrange="-1 1"/>
    <position joint="boom" kp="2" kv="0.1" ctrlrange="-0.5 0.5" forcerange="-0.6 0.6"/>
  </actuator>
  <keyframe><key qpos="0 0 0.02 0" qvel="0 0.3 0.5 0"/></keyframe>
</mujoco>
