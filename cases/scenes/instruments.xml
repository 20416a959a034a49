<mujoco model="instruments">
  <option timestep="0.002" gravity="0.2 -0.1 -9.5" magnetic="0.1 -0.5 0.3"/>
  <default>
    <site size="0.01"/>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="3 3 0.1"/>
    <site name="mast" pos="0 0 1.3"/>
    <site name="hook" pos="0.7 0.1 1.2"/>
    <site name="bay" type="cylinder" pos="-1.04 0.03 0" size="0.11 0.2"/>
    <body name="post" pos="-0.4 -0.5 0.2" euler="10 20 30">
      <geom size="0.03"/>
      <site name="post"/>
    </body>

    <!-- A crane. A cable runs over a drum, and a weld holds a load at its tip. -->
    <body name="turret" pos="0 0 0.9">
      <joint name="slew" axis="0 0 1" range="-4 4" margin="0.01" damping="0.2"/>
      <geom type="capsule" fromto="0 0 -0.1 0 0 0.1" size="0.04"/>
      <site name="base" pos="0.01 0.02 -0.1" euler="0 15 40"/>
      <body name="boom">
        <joint name="luff" axis="0 1 0" range="-20 12" damping="0.1"/>
        <geom name="boom" type="capsule" fromto="0 0 0 0.4 0 0" size="0.02"/>
        <geom name="drum" type="cylinder" pos="0.2 0 0.16" euler="90 0 0" size="0.06 0.03" contype="0" conaffinity="0" density="100"/>
        <site name="over drum" pos="0.25 0 0.4"/>
        <site name="knuckle" pos="0.02 0 0" euler="20 0 0"/>
        <body name="jib" pos="0.4 0 0">
          <joint name="wrist" type="ball" range="0 25" margin="0.01" damping="0.02"/>
          <geom name="jib" type="capsule" fromto="0 0 0 0.15 0.03 -0.05" size="0.015"/>
          <site name="eye" pos="0.05 0.01 0.03"/>
          <site name="tip" pos="0.15 0.03 -0.05" euler="10 -30 50"/>
        </body>
      </body>
    </body>
    <body name="load" pos="0.6 0.06 0.76" euler="20 10 -35">
      <freejoint/>
      <geom type="box" size="0.04 0.03 0.02"/>
      <site name="lug" pos="0.03 0 0.02"/>
      <body name="charm" pos="0 0 -0.05">
        <joint type="ball" damping="0.001"/>
        <geom pos="0.04 0 -0.03" size="0.015"/>
        <site name="charm"/>
      </body>
    </body>

    <!-- A hopper, which lands on a sole that twists and rolls with friction. -->
    <body name="trunk" pos="-1 0 0.3" euler="3 -4 20">
      <freejoint/>
      <geom name="trunk" type="box" size="0.06 0.05 0.03"/>
      <site name="imu" pos="0.03 -0.02 0.01" euler="30 10 -60"/>
      <body name="foot" pos="0 0 -0.27">
        <joint name="leg" type="slide" axis="0 0 1" range="-0.02 0.01" margin="0.002" stiffness="150" damping="3"/>
        <geom name="sole" type="box" size="0.12 0.09 0.015" condim="6" friction="0.9 0.02 0.01"/>
        <site name="ankle" pos="0 0 0.02"/>
        <site name="whole sole" type="box" size="0.13 0.1 0.02"/>
        <site name="under toes" type="capsule" pos="0.12 0 -0.06" euler="90 0 0" size="0.02 0.08"/>
        <site name="heel" type="ellipsoid" pos="-0.11 0.05 -0.01" size="0.04 0.07 0.03"/>
      </body>
    </body>

    <body name="ball" pos="-1.09 0.05 0.075">
      <freejoint/>
      <geom name="ball" size="0.025" condim="4"/>
      <site name="skin" size="0.03"/>
    </body>
    <body name="puck" pos="-0.93 -0.04 0.07">
      <freejoint/>
      <geom name="puck" type="capsule" euler="90 0 0" size="0.015 0.02" condim="1" priority="1" margin="0.002" gap="0.01"/>
      <site name="ring" type="cylinder" euler="90 0 0" size="0.02 0.03"/>
    </body>
  </worldbody>

  <contact>
    <pair geom1="sole" geom2="floor" condim="6" friction="0.9 0.5 0.02 0.01 0.004"/>
  </contact>
  <tendon>
    <spatial name="cable" range="0.871 1.2" stiffness="12" springlength="0.3" damping="0.3" frictionloss="0.05">
      <site site="mast"/>
      <site site="base"/>
      <pulley divisor="2"/>
      <site site="base"/>
      <geom geom="drum" sidesite="over drum"/>
      <site site="eye"/>
      <pulley divisor="4"/>
      <site site="eye"/>
      <site site="tip"/>
    </spatial>
    <spatial name="stay" range="0.3 0.43" margin="0.005" armature="0.05">
      <site site="hook"/>
      <site site="lug"/>
    </spatial>
    <fixed name="gearing" range="-0.02 0.1">
      <joint joint="slew" coef="1"/>
      <joint joint="luff" coef="0.5"/>
    </fixed>
  </tendon>
  <equality>
    <weld name="grip" body1="load" body2="jib" torquescale="0.3"/>
    <connect name="tether" body1="charm" body2="boom" anchor="0.05 0 -0.03" solref="0.1 1"/>
    <tendon name="winch" tendon1="gearing" tendon2="stay" polycoef="0 0.5 2 0 0" solref="0.2 1"/>
  </equality>
  <actuator>
    <motor name="slew" joint="slew" gear="6" ctrlrange="-1 1"/>
    <position name="leg" joint="leg" kp="200" ctrlrange="-0.2 0.2"/>
    <motor name="hoist" tendon="cable" gear="-8" ctrlrange="-1 1"/>
    <velocity name="brake" tendon="cable" kv="0.5" ctrlrange="-1 1"/>
  </actuator>

  <sensor>
    <accelerometer name="imu acceleration" site="imu"/>
    <gyro name="imu spin" site="imu"/>
    <velocimeter name="imu velocity" site="imu"/>
    <magnetometer name="compass" site="imu"/>
    <accelerometer name="seismometer" site="post"/>
    <accelerometer name="saturating" site="tip" cutoff="3"/>
    <force name="base force" site="base"/>
    <torque name="base torque" site="base"/>
    <force name="knuckle force" site="knuckle"/>
    <force name="tip force" site="tip"/>
    <torque name="tip torque" site="tip"/>
    <torque name="charm torque" site="charm"/>
    <force name="charm force" site="charm"/>
    <force name="ankle force" site="ankle"/>
    <torque name="ankle torque" site="ankle"/>

    <jointpos name="luff" joint="luff"/>
    <jointvel name="luff rate" joint="luff"/>
    <ballquat name="wrist" joint="wrist"/>
    <ballangvel name="wrist rate" joint="wrist"/>
    <tendonpos name="cable" tendon="cable"/>
    <tendonvel name="cable rate" tendon="cable"/>
    <actuatorpos name="hoist" actuator="hoist"/>
    <actuatorvel name="slew rate" actuator="slew"/>
    <actuatorfrc name="leg force" actuator="leg"/>
    <jointactuatorfrc name="slew torque" joint="slew"/>
    <tendonactuatorfrc name="cable force" tendon="cable"/>
    <jointlimitpos name="leg stop" joint="leg"/>
    <jointlimitvel name="leg stop rate" joint="leg"/>
    <jointlimitfrc name="leg stop force" joint="leg"/>
    <jointlimitpos name="wrist stop" joint="wrist"/>
    <jointlimitvel name="wrist stop rate" joint="wrist"/>
    <tendonlimitpos name="stay stop" tendon="stay"/>
    <tendonlimitvel name="stay stop rate" tendon="stay"/>
    <tendonlimitfrc name="stay stop force" tendon="stay"/>

    <framepos name="tip place" objtype="site" objname="tip"/>
    <framepos name="load from boom" objtype="body" objname="load" reftype="geom" refname="boom"/>
    <framequat name="trunk attitude" objtype="xbody" objname="trunk"/>
    <framequat name="jib from imu" objtype="geom" objname="jib" reftype="site" refname="imu"/>
    <framexaxis name="heading" objtype="site" objname="imu"/>
    <frameyaxis name="jib side" objtype="body" objname="jib" reftype="xbody" refname="boom"/>
    <framezaxis name="up" objtype="geom" objname="sole"/>
    <framexaxis name="boom from load" objtype="xbody" objname="boom" reftype="body" refname="load"/>
    <framezaxis name="imu from jib" objtype="site" objname="imu" reftype="geom" refname="jib"/>
    <framequat name="jib from boom" objtype="body" objname="jib" reftype="body" refname="boom"/>
    <framelinvel name="tip velocity" objtype="site" objname="tip"/>
    <framelinvel name="ball from trunk" objtype="body" objname="ball" reftype="xbody" refname="trunk"/>
    <frameangvel name="load from jib" objtype="xbody" objname="load" reftype="body" refname="jib"/>
    <framelinacc name="load acceleration" objtype="body" objname="load"/>
    <frameangacc name="jib acceleration" objtype="geom" objname="jib"/>
    <subtreecom name="boom centre" body="boom"/>
    <subtreelinvel name="hopper velocity" body="trunk"/>
    <subtreeangmom name="jib momentum" body="jib"/>
    <subtreeangmom name="all momentum" body="world"/>
    <insidesite name="ball in bay" objtype="body" objname="ball" site="bay"/>

    <touch name="sole" site="whole sole"/>
    <touch name="toes" site="under toes"/>
    <touch name="heel" site="heel" cutoff="4"/>
    <touch name="skin" site="skin"/>
    <touch name="ring" site="ring"/>
    <contact name="any" num="3" data="found dist"/>
    <contact name="foot on floor" body1="foot" geom2="floor" num="2" reduce="maxforce" data="found force torque pos normal tangent"/>
    <contact name="nearest to puck" geom2="puck" num="3" reduce="mindist" data="found force dist normal"/>
    <contact name="all on hopper" subtree1="trunk" num="1" reduce="netforce" data="found force torque dist pos normal tangent"/>
    <contact name="all on ball" geom1="ball" reduce="netforce" data="force normal"/>
    <contact name="in bay" site="bay" body2="ball" num="2" data="found force pos"/>
  </sensor>
</mujoco>
