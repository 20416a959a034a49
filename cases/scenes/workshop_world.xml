<!-- Whatever the whole step has that the other scenes lack: every joint, equality and actuator, a mocap body, an explicit
     pair, margins, priorities and unusual impedances, and every pair of shapes. 39 dofs. -->
<mujoco>
  <default><geom density="600"/></default>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1" margin="0.002" solmix="2" solimp="0.85 0.97 0.004 0.3 3"/>
    <geom name="bench" margin="0.0005" type="box" pos="0 0 0.05" size="0.3 0.25 0.05" euler="2 -1 5" priority="1" condim="4"/>
    <body name="hook" mocap="true" pos="0.9 0.1 0.62" euler="10 5 0">
      <site name="hook" pos="0 0.01 -0.02" euler="0 10 20"/>
    </body>
    <body name="lamp" pos="0.9 0.1 0.5" euler="10 5 0">
      <freejoint/>
      <geom type="box" size="0.03 0.04 0.05"/>
      <site name="lamp" pos="0 0.01 0.1" euler="0 12 18"/>
    </body>
    <body name="gantry" pos="-0.8 0 0.6">
      <joint name="rail" type="slide" axis="1 0.2 0" range="-0.03 0.04" margin="0.01" stiffness="20" damping="2"
             actuatorfrcrange="-4 3" solreflimit="-3000 -60"/>
      <joint name="swivel" axis="0 0 1" pos="0.01 0 0" ref="10" springref="30" stiffness="0.2" armature="0.01"/>
      <geom type="sphere" size="0.05"/>
      <body name="boom" pos="0 0 -0.08" euler="0 20 0">
        <joint name="shoulder" type="ball" pos="0 0 0.01" range="0 25" stiffness="0.5" damping="0.02"
               solimplimit="0.8 0.95 0.05 0.6 1.5"/>
        <geom type="capsule" fromto="0 0 0 0 0 -0.2" size="0.02"/>
        <body name="finger" pos="0 0 -0.22">
          <joint name="knuckle" axis="0 1 0" frictionloss="0.01" damping="0.01" armature="0.001"/>
          <geom type="capsule" fromto="0 0 0 0.1 0 0" size="0.015"/>
          <body name="nail" pos="0.1 0 0">
            <joint name="nail" axis="0 1 0" armature="0.001"/>
            <geom type="sphere" size="0.01" pos="0.02 0 0"/>
          </body>
        </body>
      </body>
    </body>
    <body name="tag" pos="-0.7 0 0.25">
      <joint name="tag" type="free" stiffness="0.05" damping="0.002"/>
      <geom type="sphere" size="0.02" pos="0 0.005 0" contype="0" conaffinity="0"/>
    </body>
    <body name="rod" pos="-0.05 0.1 0.15" euler="85 20 0">
      <freejoint/>
      <geom name="rod" type="capsule" size="0.03 0.12" margin="0.001" gap="0.002"/>
    </body>
    <body name="pin" pos="-0.02 0.08 0.23" euler="10 80 0">
      <freejoint/>
      <geom name="pin" type="capsule" size="0.02 0.1" condim="6" solref="0.015 0.9" solmix="0.5"/>
      <geom type="sphere" size="0.035" pos="0 0 0.12"/>
    </body>
    <body name="top" pos="0.25 -0.1 0.2" euler="20 10 30">
      <joint name="top" type="free"/>
      <geom type="box" size="0.06 0.04 0.025" pos="0.005 0 0" margin="0.001"/>
      <geom type="sphere" size="0.03" pos="0 0 0.05" condim="1"/>
    </body>
    <body name="slider" pos="-0.25 -0.1 0.135">
      <joint name="x" type="slide" axis="1 0 0" damping="1"/>
      <joint name="y" type="slide" axis="0 1 0" damping="1"/>
      <geom name="marble" type="sphere" size="0.04" contype="2" conaffinity="2"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="bench" geom2="marble" condim="3" friction="0.3 0.2 0 0 0" margin="0.004" solreffriction="0.03 1"/>
    <exclude body1="gantry" body2="finger"/>
  </contact>
  <equality>
    <weld site1="hook" site2="lamp" torquescale="0.3" solref="0.03 0.5"/>
    <connect body1="tag" body2="finger" anchor="0 0 0.03"/>
    <joint joint1="nail" joint2="knuckle" polycoef="0.05 0.7 0.1 -0.05 0.02"/>
    <joint joint1="y" active="false"/>
  </equality>
  <actuator>
    <motor joint="rail" gear="15" ctrlrange="-1 1"/>
    <velocity joint="rail" kv="3" forcerange="-0.5 0.6"/>
    <position joint="shoulder" gear="0.3 1 0.2" kp="2" kv="0.05"/>
    <general joint="knuckle" gaintype="affine" gainprm="0.1 0.02 -0.01" ctrlrange="-0.2 3"/>
    <general joint="top" gear="0.3 0 0 0 0.01 0.02" biastype="affine" biasprm="0 0 -0.5"/>
    <position joint="x" kp="10"/>
  </actuator>
  <keyframe>
    <key ctrl="0 0 6.5 0.1 0 0.1" qvel="0 0 0 1 0 0  0 0 2 1 0 0 0  0 0 0 0 0 0  0.3 0 0 0 0 0  0 0 0 0 0 0  0 0 0 8 3 15  0 0"/>
  </keyframe>
</mujoco>
