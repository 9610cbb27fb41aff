<?xml version="1.0" encoding="UTF-8"?>
<SpaceSystem xmlns="http://www.omg.org/spec/XTCE/20180204" name="Sat">
  <TelemetryMetaData>
    <ParameterTypeSet>
      <EnumeratedParameterType name="Mode">
        <EnumerationList>
          <Enumeration value="0" label="SAFE"/>
          <Enumeration value="1" label="RUN"/>
          <Enumeration value="2" label="LOST"/>
        </EnumerationList>
        <DefaultAlarm defaultAlarmLevel="severe">
          <EnumerationAlarmList>
            <EnumerationAlarm alarmLevel="normal" enumerationLabel="RUN"/>
            <EnumerationAlarm alarmLevel="watch" enumerationLabel="SAFE"/>
          </EnumerationAlarmList>
        </DefaultAlarm>
      </EnumeratedParameterType>
      <FloatParameterType name="Bus" shortDescription="Main bus &#10;limit evil on x { &lt;b&gt;">
        <UnitSet><Unit>Volts</Unit></UnitSet>
        <IntegerDataEncoding sizeInBits="12">
          <DefaultCalibrator><PolynomialCalibrator><Term exponent="1" coefficient="0.01"/></PolynomialCalibrator></DefaultCalibrator>
        </IntegerDataEncoding>
        <DefaultAlarm>
          <StaticAlarmRanges>
            <WarningRange minInclusive="24" maxExclusive="32"/>
            <CriticalRange minExclusive="20.1"/>
          </StaticAlarmRanges>
        </DefaultAlarm>
        <ContextAlarmList>
          <ContextAlarm>
            <StaticAlarmRanges><DistressRange maxInclusive="28"/></StaticAlarmRanges>
            <ContextMatch><Comparison parameterRef="mode" value="SAFE"/></ContextMatch>
          </ContextAlarm>
          <ContextAlarm>
            <StaticAlarmRanges><DistressRange maxInclusive="1"/></StaticAlarmRanges>
            <ContextMatch><Comparison parameterRef="mode" value="0" useCalibratedValue="false"/></ContextMatch>
          </ContextAlarm>
        </ContextAlarmList>
      </FloatParameterType>
      <FloatParameterType name="Temperature">
        <UnitSet><Unit>deg C</Unit></UnitSet>
        <DefaultAlarm>
          <ChangeAlarmRanges spanOfInterestInSeconds="1"><WarningRange maxInclusive="2"/></ChangeAlarmRanges>
        </DefaultAlarm>
        <ContextAlarmList>
          <ContextAlarm>
            <ChangeAlarmRanges changeType="changePerSample" changeBasis="percentageChange"><WatchRange maxInclusive="50"/></ChangeAlarmRanges>
            <ContextMatch><Comparison parameterRef="bus" value="4000" comparisonOperator="&gt;" useCalibratedValue="false"/></ContextMatch>
          </ContextAlarm>
        </ContextAlarmList>
      </FloatParameterType>
      <FloatParameterType name="Speed">
        <UnitSet><Unit>furlongs per fortnight</Unit></UnitSet>
        <DefaultAlarm minViolations="2" minConformance="3">
          <StaticAlarmRanges rangeForm="inside">
            <WarningRange minExclusive="10" maxInclusive="20"/>
            <CriticalRange minInclusive="19" maxInclusive="11"/>
          </StaticAlarmRanges>
        </DefaultAlarm>
      </FloatParameterType>
      <IntegerParameterType name="Ticks" sizeInBits="64">
        <UnitSet><Unit>ns</Unit></UnitSet>
        <DefaultAlarm><StaticAlarmRanges><CriticalRange maxInclusive="9007199254740993"/></StaticAlarmRanges></DefaultAlarm>
      </IntegerParameterType>
      <IntegerParameterType name="Boots">
        <DefaultAlarm>
          <ChangeAlarmRanges changeType="changePerSample"><WarningRange maxInclusive="0"/></ChangeAlarmRanges>
        </DefaultAlarm>
      </IntegerParameterType>
      <BooleanParameterType name="Tripped">
        <DefaultAlarm>
          <AlarmConditions>
            <WarningAlarm><Comparison parameterRef="tripped" value="True"/></WarningAlarm>
            <CriticalAlarm>
              <ComparisonList>
                <Comparison parameterRef="tripped" value="True"/>
                <Comparison parameterRef="mode" value="RUN"/>
              </ComparisonList>
            </CriticalAlarm>
          </AlarmConditions>
        </DefaultAlarm>
      </BooleanParameterType>
      <StringParameterType name="Text">
        <DefaultAlarm><StringAlarmList><StringAlarm alarmLevel="warning" matchPattern="ERR.*"/></StringAlarmList></DefaultAlarm>
      </StringParameterType>
      <FloatParameterType name="Plain"/>
    </ParameterTypeSet>
    <ParameterSet>
      <Parameter name="mode" parameterTypeRef="Mode"/>
      <Parameter name="bus" parameterTypeRef="Bus"/>
      <Parameter name="temperature" parameterTypeRef="Temperature"/>
      <Parameter name="wheel-speed" parameterTypeRef="Speed">
        <ParameterProperties><ValidityCondition><Comparison parameterRef="mode" value="RUN"/></ValidityCondition></ParameterProperties>
      </Parameter>
      <Parameter name="ticks" parameterTypeRef="Ticks"/>
      <Parameter name="boots" parameterTypeRef="Boots"/>
      <Parameter name="tripped" parameterTypeRef="Tripped"/>
      <Parameter name="log" parameterTypeRef="Text"/>
      <Parameter name="unwatched" parameterTypeRef="Plain"/>
      <Parameter name="orphan" parameterTypeRef="Nowhere"/>
    </ParameterSet>
  </TelemetryMetaData>
</SpaceSystem>
