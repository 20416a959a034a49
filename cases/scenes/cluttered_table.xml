<!-- A paddle sweeps through three heaps of objects on a table. CG with pyramidal no-slip; the heaps are separate islands
     until the paddle joins them. 56 dofs. -->
<mujoco model="cluttered_table">
  <option timestep="0.002" solver="CG" cone="pyramidal" noslip_iterations="5"/>
  <default><geom friction="0.6" density="700"/></default>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1"/>
    <geom name="table" type="box" size="0.7 0.5 0.02" pos="0 0 0.68"/>
    <body name="paddle" pos="0 0 0.74">
      <joint name="turn" axis="0 0 1" damping="0.6" armature="0.02"/>
      <joint name="reach" type="slide" axis="1 0 0" range="-0.04 0.04" damping="15" frictionloss="0.5"/>
      <geom type="capsule" size="0.02" fromto="0.02 0 0 0.3 0 0"/>
    </body>
    <body name="book" pos="0.2 0.14 0.72" euler="0 0 20"><freejoint/><geom type="box" size="0.08 0.055 0.015"/></body>
    <body name="die" pos="0.21 0.14 0.77" euler="10 5 50"><freejoint/><geom type="box" size="0.02 0.02 0.02"/></body>
    <body name="pen" pos="0.17 0.15 0.82" euler="85 20 0"><freejoint/><geom type="capsule" size="0.008 0.06"/></body>
    <body name="carton" pos="-0.05 0.3 0.765"><freejoint/><geom type="box" size="0.035 0.035 0.06"/></body>
    <body name="lid" pos="-0.045 0.305 0.84" euler="0 0 30"><freejoint/><geom type="box" size="0.05 0.05 0.006"/></body>
    <body name="apple" pos="0.07 0.24 0.75"><freejoint/><geom type="sphere" size="0.035"/></body>
    <body name="tray" pos="-0.4 -0.25 0.712"><freejoint/><geom type="box" size="0.12 0.09 0.008"/></body>
    <body name="roll" pos="-0.43 -0.25 0.76" euler="90 0 0"><freejoint/><geom type="capsule" size="0.022 0.04"/></body>
    <body name="brick" pos="-0.35 -0.24 0.76" euler="0 8 15"><freejoint/><geom type="box" size="0.025 0.045 0.02"/></body>
  </worldbody>
  <actuator>
    <position joint="turn" kp="1.5" ctrlrange="0 2.4"/>
    <position joint="reach" kp="100" ctrlrange="-0.15 0.15"/>
  </actuator>
  <keyframe><key name="sweep" ctrl="1.7 0"/></keyframe>
</mujoco>
