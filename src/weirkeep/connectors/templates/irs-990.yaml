id: irs-990
name: IRS Form 990 returns
type: file_parser
description: >-
  Filers, officers and grants in the XML of Forms 990, 990-EZ and 990-PF, from tax year 2013 on. Download returns from
  the IRS, and put the XML files or the zip archives in the project's folder data/irs-990.
docs_url: https://www.irs.gov/charities-non-profits/form-990-series-downloads

endpoints:
  list_returns:
    description: One result for each return
    path: &returns data/irs-990/**
    extraction:
      type: xml
      namespaces: &irs {irs: "http://www.irs.gov/efile"}
      results_path: /irs:Return/ReturnHeader
      fields:
        <<: &filer
          ein: /Return/ReturnHeader/Filer/EIN
          # The name is filed in two lines, which are joined.
          organization: /Return/ReturnHeader/Filer/BusinessName
          tax_period_end: /Return/ReturnHeader/TaxPeriodEndDt
        form: ReturnTypeCd
        tax_year: TaxYr
        founded: /Return/ReturnData/IRS990/FormationYr
        address: Filer/USAddress/AddressLine1Txt | Filer/ForeignAddress/AddressLine1Txt
        city: Filer/USAddress/CityNm | Filer/ForeignAddress/CityNm
        state: Filer/USAddress/StateAbbreviationCd
        zip: Filer/USAddress/ZIPCd
      entity_extraction:
        - field: organization
          entity_type: ORG
          attributes: {address: address, city: city, state: state, zip: zip, founded: founded}
          external_ids: {ein: ein}

  list_officers:
    description: Officers, directors, trustees and key employees
    path: *returns
    extraction:
      type: xml
      namespaces: *irs
      results_path: >-
        /irs:Return/ReturnData/IRS990/Form990PartVIISectionAGrp
        | /irs:Return/ReturnData/IRS990EZ/OfficerDirectorTrusteeEmplGrp
        | /irs:Return/ReturnData/IRS990PF/OfficerDirTrstKeyEmplInfoGrp/OfficerDirTrstKeyEmplGrp
      # Form 990-T lists no officers.
      allow_empty: true
      fields:
        <<: *filer
        name: PersonNm | BusinessName
        title: TitleTxt
        hours_per_week: AverageHoursPerWeekRt | AverageHrsPerWkDevotedToPosRt
        compensation: ReportableCompFromOrgAmt | CompensationAmt
      entity_extraction:
        - {field: name, entity_type: PERSON}
        - {field: organization, entity_type: ORG, external_ids: {ein: ein}}
      relationships:
        - {type: OFFICER_OF, source: name, target: organization, date: tax_period_end, attributes: {role: title}}
    output_schema:
      fields:
        - {name: hours_per_week, type: number}
        - {name: compensation, type: number, description: In US dollars}

  list_grants:
    description: Grants paid, from Schedule I of Form 990 and from Form 990-PF
    path: *returns
    extraction:
      type: xml
      namespaces: *irs
      results_path: >-
        /irs:Return/ReturnData/IRS990ScheduleI/RecipientTable
        | /irs:Return/ReturnData/IRS990PF/SupplementaryInformationGrp/GrantOrContributionPdDurYrGrp
      allow_empty: true
      fields:
        <<: *filer
        recipient: RecipientBusinessName | RecipientPersonNm
        # Form 990-PF does not ask for it.
        recipient_ein: RecipientEIN
        recipient_address: USAddress/AddressLine1Txt | RecipientUSAddress/AddressLine1Txt
        recipient_city: USAddress/CityNm | RecipientUSAddress/CityNm
        recipient_state: USAddress/StateAbbreviationCd | RecipientUSAddress/StateAbbreviationCd
        recipient_zip: USAddress/ZIPCd | RecipientUSAddress/ZIPCd
        amount: CashGrantAmt | Amt
        purpose: PurposeOfGrantTxt | GrantOrContributionPurposeTxt
      entity_extraction:
        - field: recipient
          entity_type: ORG
          attributes: {address: recipient_address, city: recipient_city, state: recipient_state, zip: recipient_zip}
          external_ids: {ein: recipient_ein}
        - {field: organization, entity_type: ORG, external_ids: {ein: ein}}
      relationships:
        - type: FUNDS
          source: organization
          target: recipient
          amount: amount
          date: tax_period_end
          attributes: {purpose: purpose}
    output_schema:
      fields:
        - {name: amount, type: number, description: In US dollars}
